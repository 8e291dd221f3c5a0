"""The five rules of a simulation: order, describer, selector, updater and visibility."""
