version: 1
platform: kubernetes
hosts:
  - {name: a-1, capacity: {cpu: 16, memory: 64Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {rack: r1, zone: east}, power: {idle: 110, peak: 340}}
  - {name: a-2, capacity: {cpu: 16, memory: 64Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {rack: r1, zone: east}, power: {idle: 110, peak: 340}}
  - {name: a-3, capacity: {cpu: 16, memory: 64Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {rack: r1, zone: east}, power: {idle: 110, peak: 340}}
  - {name: b-1, capacity: {cpu: 16, memory: 64Gi}, labels: {rack: r2, zone: west}, cost: 1.5}
  - {name: b-2, capacity: {cpu: 16, memory: 64Gi}, labels: {rack: r2, zone: west}, cost: 1.5}
  - {name: b-3, capacity: {cpu: 16, memory: 64Gi}, labels: {rack: r2, zone: west}, cost: 1.5}
  - {name: old, capacity: {cpu: 8, memory: 32Gi}, labels: {rack: r3, zone: east}, state: drain, ref: {uid: "0042"}}
  - {name: "zürich 1", capacity: {cpu: 8, memory: 32Gi}, labels: {rack: "no", zone: west}, state: cordoned, keep_on: true}
vms:
  - {name: db, demand: {cpu: 4, memory: 16Gi}, host: a-1, pinned: true, critical: [memory], ref: {id: vm-7}}
  - {name: cache, demand: {cpu: 1, memory: 8Gi}, host: old, move_seconds: 90, warning: "loses its \"warm\" keys"}
  - {name: batch, demand: {cpu: 2, memory: 4Gi}, host: a-3, dirty_rate: 50Mi, drain_seconds: 7.5, replaceable: true}
  - {name: pod, demand: {cpu: 0.5, memory: 1Gi}, host: old, evicted: true}
  - {name: asleep, demand: {}, host: b-3, demand_when_on: {cpu: 2, memory: 8Gi}}
  - {name: web-1, demand: {cpu: 1.5, memory: 2Gi}}
  - {name: web-2, demand: {cpu: 1.5, memory: 2Gi}}
  - {name: web-3, demand: {cpu: 1.5, memory: 2Gi}}
  - {name: web-4, demand: {cpu: 1.5, memory: 2Gi}}
  - {name: pair-1, demand: {cpu: 1, memory: 1Gi}, host: b-2}
  - {name: pair-2, demand: {cpu: 1, memory: 1Gi}, host: b-2}
  - {name: giant, demand: {cpu: 64, memory: 1Gi}}
groups:
  web: [web-1, web-2, web-3, web-4]
  pair: [pair-1, pair-2]
rules:
  - {kind: together, name: "the pair", vms: [pair], per: zone}
  - {kind: apart, vms: [web], max: 2, on_arrival: true}
  - {kind: avoid, vms: [batch], others: [db, cache], max: 1}
  - {kind: only, vms: [cache], labels: {zone: east}}
  - {kind: never, vms: [pod], hosts: [a-2, b-1]}
  - {kind: budget, vms: [cache, pod], max: 1}
  - {kind: skew, vms: [web], counted: [pod, web-1, web-2, web-3, web-4], max: 2, per: zone, among: {hosts: [a-1, a-2, a-3, b-1, b-2, b-3]}, min_domains: 2}
  - {kind: near, vms: [cache], others: [db], per: zone}
  - {kind: join, vms: [pair]}
  - {kind: balanced, vms: [batch], percent: 90}
traffic:
  - {between: [web-1, db], rate: 200}
  - {between: [web-2, db], rate: 200}
  - {between: [web-3, db], rate: 200}
  - {between: [web-4, db], rate: 200}
decimals: {cpu: 3}
topology: [rack, zone]
goals: [cost, energy, traffic, balance, moves]
max_moves: 6
migration: {bandwidth: 10Gbit, per_host: 2, dirty_rate: 10000000B, create_seconds: 3, delete_seconds: 4, resize_seconds: 5, power_on_seconds: 120, power_off_seconds: 30}
