# A Dask cluster for the Dask operator, and a worker of Prefect's pool. See docs/cluster.md.
# The secret `patrec-keys` holds dask.crt and dask.pem; `patrec` holds AWS_*, PREFECT_API_* and PATREC_*.
apiVersion: v1
kind: ConfigMap
metadata: { name: patrec }
data:
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /keys/dask.crt
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /keys/dask.pem
  DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /keys/dask.pem
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /keys/dask.pem
  PATREC_SCHEDULER: tls://patrec-scheduler:8786
---
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata: { name: patrec }
spec:
  scheduler:
    spec:
      containers:
        - name: scheduler
          image: patrec
          args: [dask, scheduler, --protocol, tls]
          envFrom: &environment [{ configMapRef: { name: patrec } }, { secretRef: { name: patrec } }]
          volumeMounts: &mounts [{ name: keys, mountPath: /keys, readOnly: true }]
          ports:
            - { name: tcp-comm, containerPort: 8786, protocol: TCP }
            - { name: http-dashboard, containerPort: 8787, protocol: TCP }
          readinessProbe: { httpGet: { port: http-dashboard, path: /health } }
      volumes: &volumes [{ name: keys, secret: { secretName: patrec-keys } }]
    service:
      type: ClusterIP
      selector: { dask.org/cluster-name: patrec, dask.org/component: scheduler }
      ports:
        - { name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP }
        - { name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP }
  worker:
    replicas: 16
    spec:
      containers:
        - name: worker
          image: patrec
          args: [dask, worker, $(PATREC_SCHEDULER), --name, $(DASK_WORKER_NAME), --nthreads, "1", --no-dashboard]
          envFrom: *environment
          volumeMounts: *mounts
          resources: { requests: { cpu: "1", memory: 2Gi }, limits: { memory: 4Gi } }
      volumes: *volumes
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: patrec-pool }
spec:
  selector: { matchLabels: { app: patrec-pool } }
  template:
    metadata: { labels: { app: patrec-pool } }
    spec:
      containers:
        - name: pool
          image: patrec
          args: [prefect, worker, start, --pool, patrec, --type, process]
          envFrom: [{ configMapRef: { name: patrec } }, { secretRef: { name: patrec } }]
          volumeMounts: [{ name: keys, mountPath: /keys, readOnly: true }]
          resources: { requests: { cpu: "1", memory: 4Gi } }
      volumes: [{ name: keys, secret: { secretName: patrec-keys } }]
