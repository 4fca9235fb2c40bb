"""An imitation of the finder that custom-op projects copy. cudaconf must keep it from running."""

def _find(_):
    fail("The project's own finder ran.")

cuda_configure = repository_rule(_find)
