# The rules are in workflow/, where the workflow catalog and `module` statements look for them.
include: "workflow/Snakefile"


# Snakemake does not inherit the default target of an included file.
if not IS_MODULE:
    workflow.default_target = "all"
