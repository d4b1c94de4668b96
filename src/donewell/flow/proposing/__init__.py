"""Pull requests: drafted, previewed and published, from a work item's go or by `dw propose` alone."""
