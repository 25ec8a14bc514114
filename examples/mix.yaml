# Two nodes are full of memory and short of work. One node of another family is cheaper.
host_types:
  - {name: general, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, price: 280}
  - {name: compute, capacity: {cpu: 16, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, price: 490}
  - {name: memory, capacity: {cpu: 8, memory: 64Gi}, overhead: {cpu: 0.5, memory: 2Gi}, price: 370, max: 4}
hosts:
  - {name: node, count: 2, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: general}}
vms:
  - {name: cache, count: 2, demand: {cpu: 1, memory: 14Gi}, host: node-1}
  - {name: search, count: 2, demand: {cpu: 2, memory: 13Gi}, host: node-2}
