# The jobs add up to 7.6 cards, which two hosts have. But no two notebooks fit on one card, so they need three.
#
#   stowage solve examples/gpus.yaml
version: 1
hosts:
  - name: gpu
    count: 4
    capacity: {cpu: 64, memory: 256Gi}
    cells: {count: 4, capacity: {gpu: 1}}
vms:
  - {name: train, demand: {cpu: 32, memory: 128Gi, gpu: 4}, cells: 4}
  - {name: notebook, count: 5, demand: {cpu: 4, memory: 16Gi, gpu: 0.6}}
  - {name: infer, count: 2, demand: {cpu: 2, memory: 8Gi, gpu: 0.3}}
  - {name: loader, demand: {cpu: 16, memory: 32Gi}}
goals: [hosts]
