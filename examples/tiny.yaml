# Three hosts and five new VMs. The two web servers must not share a host.
version: 1
hosts:
  - {name: node, count: 3, capacity: {cpu: 8, memory: 32Gi}}
vms:
  - {name: db, demand: {cpu: 4, memory: 24Gi}}
  - {name: cache, demand: {cpu: 1, memory: 16Gi}}
  - {name: web, count: 2, demand: {cpu: 2, memory: 4Gi}}
  - {name: batch, demand: {cpu: 4, memory: 8Gi}}
rules:
  - {kind: apart, vms: [web]}
