# The main flow, every night, on the work pool `patrec`. See docs/cluster.md.
name: patrec

# The flow comes with the installed package, so there is no code to fetch.
pull: []

deployments:
  - name: nightly
    entrypoint: patrec_dask.flows.process_archive.process_archive
    tags: [patrec]
    parameters:
      archive: "{{ $PATREC_ARCHIVE }}"
      out: "{{ $PATREC_OUT }}"
      settings:
        scheduler: "{{ $PATREC_SCHEDULER }}"
        stop_by: "06:00"
        timezone: UTC
    schedules:
      - cron: "0 22 * * *"
        timezone: UTC
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: patrec
      job_variables:
        env:
          PREFECT_FLOWS_HEARTBEAT_FREQUENCY: "30"
          PREFECT_LOGGING_EXTRA_LOGGERS: patrec_dask
