"""Reviews: as steps of a work item, and by `dw review` alone."""
