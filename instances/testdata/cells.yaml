hosts:
  - name: numa
    cells: [{cpu: 8, memory: 32Gi}, {cpu: 8, memory: 16Gi}]
    soft_capacity: {cpu: 12, disk: 0}
    capacity: {disk: 100}
    labels: {zone: a}
  - {name: cards, count: 2, capacity: {cpu: 32, memory: 64Gi, disk: 50}, cells: {count: 4, capacity: {gpu: 1}}, labels: {zone: b}}
vms:
  - {name: wide, demand: {cpu: 6, memory: 8Gi}, host: numa, host_cells: [0, 1], move_cost: 2.5}
  - {name: web, count: 2, demand: {cpu: 2, disk: 10}, host: numa, host_cells: 1, move_cost: 0}
  - {name: train, demand: {gpu: 2}, cells: 2}
  - {name: plain, demand: {cpu: 1}, host: cards-1}
rules:
  - {kind: spread, vms: [web], min: 2, per: zone}
  - {kind: depends, vms: [web], others: [wide], per: zone}
  - {kind: transient, resource: disk}
goals:
  - {kind: fragments, shape: {gpu: 0.5, cpu: 1}, cells: 2, of: cpu}
  - kind: weighted
    name: total
    terms:
      - {kind: overuse, resource: cpu, weight: 10}
      - {kind: imbalance, resource: cpu, other: memory, ratio: 4Gi, weight: 1e-9}
      - {kind: route_cost, per: zone, domains: [a, b], costs: [[0, 5], [7, 0]]}
      - {kind: group_moves, groups: [web, [wide, plain]]}
      - {kind: hosts, weight: 3}
      - move_cost
  - moves
