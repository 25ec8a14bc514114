version: 1
hosts:
  - {name: node-1, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: general}, cost: 280}
  - {name: node-2, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: general}, cost: 280}
  - {name: new-general-1, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: general}, cost: 280, offer: general}
  - {name: new-general-2, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: general}, cost: 280, offer: general}
  - {name: new-general-3, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: general}, cost: 280, offer: general}
  - {name: new-general-4, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: general}, cost: 280, offer: general}
  - {name: new-general-5, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: general}, cost: 280, offer: general}
  - {name: new-general-6, capacity: {cpu: 8, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: general}, cost: 280, offer: general}
  - {name: new-compute-1, capacity: {cpu: 16, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: compute}, cost: 490, offer: compute}
  - {name: new-compute-2, capacity: {cpu: 16, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: compute}, cost: 490, offer: compute}
  - {name: new-compute-3, capacity: {cpu: 16, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: compute}, cost: 490, offer: compute}
  - {name: new-compute-4, capacity: {cpu: 16, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: compute}, cost: 490, offer: compute}
  - {name: new-compute-5, capacity: {cpu: 16, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: compute}, cost: 490, offer: compute}
  - {name: new-compute-6, capacity: {cpu: 16, memory: 32Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: compute}, cost: 490, offer: compute}
  - {name: new-memory-1, capacity: {cpu: 8, memory: 64Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: memory}, cost: 370, offer: memory}
  - {name: new-memory-2, capacity: {cpu: 8, memory: 64Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: memory}, cost: 370, offer: memory}
  - {name: new-memory-3, capacity: {cpu: 8, memory: 64Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: memory}, cost: 370, offer: memory}
  - {name: new-memory-4, capacity: {cpu: 8, memory: 64Gi}, overhead: {cpu: 0.5, memory: 2Gi}, labels: {type: memory}, cost: 370, offer: memory}
vms:
  - {name: cache-1, demand: {cpu: 1, memory: 14Gi}, host: node-1}
  - {name: cache-2, demand: {cpu: 1, memory: 14Gi}, host: node-1}
  - {name: search-1, demand: {cpu: 2, memory: 13Gi}, host: node-2}
  - {name: search-2, demand: {cpu: 2, memory: 13Gi}, host: node-2}
decimals: {cpu: 1}
goals: [cost, moves]
