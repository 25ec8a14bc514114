# Three two-socket hosts have 48 cores free, but no NUMA node has the 16 that a large VM needs.
#
#   stowage solve examples/numa.yaml
version: 1
hosts:
  - name: node
    count: 3
    cells: {count: 2, capacity: {cpu: 32, memory: 128Gi}}
vms:
  - {name: db, demand: {cpu: 32, memory: 128Gi}, cells: 2, host: node-1, host_cells: [0, 1], pinned: true}
  - {name: api-1, demand: {cpu: 8, memory: 16Gi}, host: node-1, host_cells: [0]}
  - {name: api-2, demand: {cpu: 8, memory: 16Gi}, host: node-1, host_cells: [1]}
  - {name: search, demand: {cpu: 16, memory: 64Gi}, host: node-2, host_cells: [0]}
  - {name: queue, demand: {cpu: 8, memory: 32Gi}, host: node-2, host_cells: [0]}
  - {name: build, demand: {cpu: 24, memory: 48Gi}, host: node-2, host_cells: [1]}
  - {name: cache, demand: {cpu: 16, memory: 96Gi}, host: node-3, host_cells: [0]}
  - {name: web, count: 2, demand: {cpu: 4, memory: 8Gi}, host: node-3, host_cells: [0]}
  - {name: batch, demand: {cpu: 24, memory: 32Gi}, host: node-3, host_cells: [1]}
goals:
  - {kind: fragments, shape: {cpu: 16, memory: 32Gi}}
  - moves
