"""The parts of learning that run on the workers, for a run and for the workbench alike."""
