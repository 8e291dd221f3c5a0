"""Events, errors and the interfaces to the outside world. Nothing here does I/O."""
