version: 1
x-rack: &rack {capacity: {cpu: 64, memory: 512Gi}, cost: 9}
hosts:
  - <<: *rack
    name: esx-01
    overhead: {memory: 8 GiB}
    labels: {zone: 1, gpu: no}
    cost: 1.2 # wins over the merge
    power: {idle: 110, peak: 340}
    state: cordoned
    keep_on: true
  - {name: m6a, count: 2, capacity: {cpu: 4, memory: 16Gi}}
vms:
  - {name: db, demand: {cpu: 8, memory: 64Gi}, host: esx-01, pinned: true, move_seconds: 90}
  - {name: web, count: 3, demand: {cpu: 500m, memory: 1Gi}, dirty_rate: 50Mi, drain_seconds: 7.5, replaceable: true}
groups:
  shop: [web, db, web-1]
rules:
  - {kind: together, name: "near: 'all'", vms: [shop], per: zone}
  - {kind: apart, vms: [web], max: 2}
  - {kind: avoid, vms: [db], others: [web]}
  - {kind: only, vms: [db], labels: {zone: 1}}
  - {kind: never, vms: [web-2], hosts: [m6a]}
traffic:
  - {between: [web, web], rate: 200}
topology: [zone]
goals: [cost, moves]
max_moves: 0
migration:
  bandwidth: 10Gbit
  per_host: 2
  dirty_rate: 80Mbit
  create_seconds: 3
  delete_seconds: 4
  resize_seconds: 5
  power_on_seconds: 120
  power_off_seconds: 30
