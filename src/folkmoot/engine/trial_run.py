"""Finds out whether a changed scenario can go on from a run's log."""

from folkmoot.core.tracebacks import describe
from folkmoot.engine.run import Run
from folkmoot.log.journal import Mismatch
from folkmoot.runtime.pace import Suspension


class TrialRun(Run):
    """Reruns a protocol as far as its log reaches, with no request and nothing stored.

    Unlike a replay, and like a resume, it lets prompts differ.
    """

    async def misfit(self) -> str | None:
        try:
            await self.drive(None, spent=None)
        except Mismatch as mismatch:
            return (
                f"the run has gone too far for this change: {mismatch}. Fork it at an earlier "
                "event, or start a new run."
            )
        except Exception as error:
            return f"the protocol raised {describe(error)}"
        finally:
            self.abandon()
        return None

    def go_live(self) -> None:
        raise Suspension("limit", "The log ends here.")

    def _conclude(self, spent: Suspension | None) -> None:
        # It ends as a replay does: no memories are saved, and a Mismatch is raised as it is.
        self.replaying = True
