from scenario_files import no_search_service, refusal, write  # noqa: F401
