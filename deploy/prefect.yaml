name: patrec

# The flow comes with the installed package, so there is no code to fetch.
pull: []

deployments:
  - name: nightly
    entrypoint: patrec_dask.flows.process_archive.process_archive
    parameters:
      archive: /srv/scans
      out: /srv/text
    schedules:
      - cron: "0 22 * * *"
        timezone: UTC
    work_pool:
      name: patrec
