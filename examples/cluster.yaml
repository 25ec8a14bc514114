# A running cluster in three zones that has grown host by host, and six new VMs to start.
# Try: stowage solve examples/cluster.yaml [--goal energy,moves | --goal balance | --drain esx-13]
version: 1

hosts:
  # The first generation.
  - {name: esx-01, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: a, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-02, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: b, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-03, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: c, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-04, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: a, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-05, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: b, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-06, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: c, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-07, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: a, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-08, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: b, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-09, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: c, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-10, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: a, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-11, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: b, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  - {name: esx-12, capacity: {cpu: 48, memory: 256Gi}, labels: {zone: c, disk: sas}, cost: 1.0, power: {idle: 170, peak: 430}}
  # The second: twice the size, and less power for each core.
  - {name: esx-13, capacity: {cpu: 96, memory: 512Gi}, labels: {zone: a, disk: nvme}, cost: 1.5, power: {idle: 190, peak: 620}}
  - {name: esx-14, capacity: {cpu: 96, memory: 512Gi}, labels: {zone: b, disk: nvme}, cost: 1.5, power: {idle: 190, peak: 620}}
  - {name: esx-15, capacity: {cpu: 96, memory: 512Gi}, labels: {zone: c, disk: nvme}, cost: 1.5, power: {idle: 190, peak: 620}}
  - {name: esx-16, capacity: {cpu: 96, memory: 512Gi}, labels: {zone: a, disk: nvme}, cost: 1.5, power: {idle: 190, peak: 620}}
  - {name: esx-17, capacity: {cpu: 96, memory: 512Gi}, labels: {zone: b, disk: nvme}, cost: 1.5, power: {idle: 190, peak: 620}}
  - {name: esx-18, capacity: {cpu: 96, memory: 512Gi}, labels: {zone: c, disk: nvme}, cost: 1.5, power: {idle: 190, peak: 620}}
  # Machines with GPUs.
  - {name: gpu-01, capacity: {cpu: 64, memory: 384Gi, gpu: 4}, labels: {zone: a, disk: nvme}, cost: 3.2, power: {idle: 310, peak: 1150}}
  - {name: gpu-02, capacity: {cpu: 64, memory: 384Gi, gpu: 4}, labels: {zone: b, disk: nvme}, cost: 3.2, power: {idle: 310, peak: 1150}}

vms:
  # Data.
  - {name: postgres-1, demand: {cpu: 16, memory: 128Gi}, host: esx-13, move_seconds: 240}
  - {name: postgres-2, demand: {cpu: 16, memory: 128Gi}, host: esx-14, move_seconds: 240}
  - {name: postgres-3, demand: {cpu: 16, memory: 128Gi}, host: esx-18, move_seconds: 240}
  - {name: pgbouncer-1, demand: {cpu: 2, memory: 4Gi}, host: esx-13}
  - {name: pgbouncer-2, demand: {cpu: 2, memory: 4Gi}, host: esx-14}
  - {name: pgbouncer-3, demand: {cpu: 2, memory: 4Gi}, host: esx-18}
  - {name: kafka-1, demand: {cpu: 8, memory: 64Gi}, host: esx-10}
  - {name: kafka-2, demand: {cpu: 8, memory: 64Gi}, host: esx-02}
  - {name: kafka-3, demand: {cpu: 8, memory: 64Gi}, host: esx-09}
  - {name: search-1, demand: {cpu: 12, memory: 96Gi}, host: esx-07}
  - {name: search-2, demand: {cpu: 12, memory: 96Gi}, host: esx-04}
  - {name: search-3, demand: {cpu: 12, memory: 96Gi}, host: esx-08}
  - {name: search-4, demand: {cpu: 12, memory: 96Gi}, host: esx-17}
  - {name: redis-1, demand: {cpu: 4, memory: 32Gi}, host: esx-12}
  - {name: redis-2, demand: {cpu: 4, memory: 32Gi}, host: esx-03}
  - {name: redis-3, demand: {cpu: 4, memory: 32Gi}, host: esx-06}
  - {name: etcd-1, demand: {cpu: 2, memory: 8Gi}, host: esx-01}
  - {name: etcd-2, demand: {cpu: 2, memory: 8Gi}, host: esx-02}
  - {name: etcd-3, demand: {cpu: 2, memory: 8Gi}, host: esx-15}
  # The shop.
  - {name: lb-1, demand: {cpu: 4, memory: 8Gi}, host: esx-10}
  - {name: lb-2, demand: {cpu: 4, memory: 8Gi}, host: esx-11}
  - {name: web-1, demand: {cpu: 4, memory: 16Gi}, host: esx-09}
  - {name: web-2, demand: {cpu: 4, memory: 16Gi}, host: esx-01}
  - {name: web-3, demand: {cpu: 4, memory: 16Gi}, host: esx-06}
  - {name: web-4, demand: {cpu: 4, memory: 16Gi}, host: esx-12}
  - {name: web-5, demand: {cpu: 4, memory: 16Gi}, host: esx-16}
  - {name: web-6, demand: {cpu: 4, memory: 16Gi}, host: esx-05}
  - {name: web-7, demand: {cpu: 4, memory: 16Gi}, host: esx-03}
  - {name: web-8, demand: {cpu: 4, memory: 16Gi}, host: esx-18}
  - {name: api-1, demand: {cpu: 8, memory: 32Gi}, host: esx-06}
  - {name: api-2, demand: {cpu: 8, memory: 32Gi}, host: esx-16}
  - {name: api-3, demand: {cpu: 8, memory: 32Gi}, host: esx-15}
  - {name: api-4, demand: {cpu: 8, memory: 32Gi}, host: esx-01}
  - {name: api-5, demand: {cpu: 8, memory: 32Gi}, host: esx-17}
  - {name: api-6, demand: {cpu: 8, memory: 32Gi}, host: esx-05}
  - {name: worker-1, demand: {cpu: 6, memory: 24Gi}, host: esx-11}
  - {name: worker-2, demand: {cpu: 6, memory: 24Gi}, host: esx-15}
  - {name: worker-3, demand: {cpu: 6, memory: 24Gi}, host: esx-12}
  - {name: worker-4, demand: {cpu: 6, memory: 24Gi}, host: esx-11}
  - {name: worker-5, demand: {cpu: 6, memory: 24Gi}, host: esx-10}
  - {name: worker-6, demand: {cpu: 6, memory: 24Gi}, host: esx-03}
  # Builds and models.
  - {name: ci-1, demand: {cpu: 12, memory: 32Gi}, host: esx-04}
  - {name: ci-2, demand: {cpu: 12, memory: 32Gi}, host: esx-17}
  - {name: ci-3, demand: {cpu: 12, memory: 32Gi}, host: esx-07}
  - {name: ci-4, demand: {cpu: 12, memory: 32Gi}, host: esx-01}
  - {name: ci-5, demand: {cpu: 12, memory: 32Gi}, host: esx-08}
  - {name: inference-1, demand: {cpu: 16, memory: 96Gi, gpu: 2}, host: gpu-01}
  - {name: inference-2, demand: {cpu: 8, memory: 48Gi, gpu: 1}, host: gpu-02}
  # The office. The licence server needs a dongle in its host.
  - {name: licences, demand: {cpu: 2, memory: 4Gi}, host: esx-02, pinned: true}
  - {name: erp, demand: {cpu: 16, memory: 96Gi}, host: esx-14}
  - {name: warehouse, demand: {cpu: 12, memory: 128Gi}, host: esx-15}
  - {name: metrics, demand: {cpu: 8, memory: 64Gi}, host: esx-02}
  - {name: logs, demand: {cpu: 8, memory: 48Gi}, host: esx-18}
  - {name: git, demand: {cpu: 8, memory: 32Gi}, host: esx-16}
  - {name: mail, demand: {cpu: 4, memory: 16Gi}, host: esx-11}
  - {name: wiki, demand: {cpu: 2, memory: 8Gi}, host: esx-17}
  - {name: backup, demand: {cpu: 4, memory: 24Gi}, host: esx-16}
  - {name: staging-app, demand: {cpu: 8, memory: 32Gi}, host: esx-15}
  - {name: staging-db, demand: {cpu: 4, memory: 32Gi}, host: esx-16}
  - {name: vpn, demand: {cpu: 2, memory: 4Gi}, host: esx-14}
  - {name: dc-1, demand: {cpu: 2, memory: 8Gi}, host: esx-16}
  - {name: dc-2, demand: {cpu: 2, memory: 8Gi}, host: esx-05}
  # New: these have no host yet.
  - {name: checkout, count: 4, demand: {cpu: 4, memory: 12Gi}}
  - {name: reports, demand: {cpu: 8, memory: 48Gi}}
  - {name: training, demand: {cpu: 24, memory: 128Gi, gpu: 2}}

rules:
  - {kind: apart, vms: [postgres-1, postgres-2, postgres-3], per: zone}
  - {kind: apart, vms: [kafka-1, kafka-2, kafka-3], per: zone}
  - {kind: apart, vms: [etcd-1, etcd-2, etcd-3], per: zone}
  - {kind: apart, vms: [lb-1, lb-2], per: zone}
  - {kind: apart, vms: [dc-1, dc-2], per: zone}
  - {kind: apart, vms: [search-1, search-2, search-3, search-4]}
  - {kind: apart, vms: [redis-1, redis-2, redis-3]}
  - {kind: apart, vms: [web-1, web-2, web-3, web-4, web-5, web-6, web-7, web-8], max: 2}
  - {kind: apart, vms: [api-1, api-2, api-3, api-4, api-5, api-6], max: 2}
  - {kind: apart, vms: [checkout]}
  - {kind: together, vms: [postgres-1, pgbouncer-1]}
  - {kind: together, vms: [postgres-2, pgbouncer-2]}
  - {kind: together, vms: [postgres-3, pgbouncer-3]}
  - {kind: only, vms: [postgres-1, postgres-2, postgres-3], labels: {disk: nvme}}
  - {kind: avoid, vms: [postgres-1, postgres-2, postgres-3], others: [ci-1, ci-2, ci-3, ci-4, ci-5]}
  - {kind: never, vms: [erp], hosts: [gpu-01, gpu-02]}

traffic: # Mbit/s
  - {between: [lb-1, web-1], rate: 300}
  - {between: [lb-2, web-2], rate: 300}
  - {between: [web-1, api-1], rate: 220}
  - {between: [web-2, api-2], rate: 220}
  - {between: [api-1, pgbouncer-1], rate: 400}
  - {between: [api-2, pgbouncer-1], rate: 380}
  - {between: [api-3, redis-1], rate: 250}
  - {between: [worker-1, kafka-1], rate: 500}
  - {between: [worker-2, kafka-2], rate: 450}
  - {between: [logs, search-1], rate: 600}
  - {between: [reports, warehouse], rate: 800}
  - {between: [ci-1, git], rate: 150}
  - {between: [staging-app, staging-db], rate: 90}

goals: [hosts, moves]
migration: {bandwidth: 10Gbit, per_host: 2}
