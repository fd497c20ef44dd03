usage:
  mandatory-flags:
    desc: >-
      No flag is needed. Install hopepp beside Snakemake first, since the rules read the study's
      config with it.
  software-stack-deployment:
    conda: true
  report: true
