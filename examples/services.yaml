# Two services beside ordinary VMs. Stowage chooses how many VMs serve each rate, and their sizes.
#   stowage solve examples/services.yaml
hosts:
  - {name: esx, count: 8, capacity: {cpu: 16, memory: 64Gi}}

services:
  # Each request a second takes a hundredth of a CPU and 16 MiB.
  - name: web
    rate: 2000
    min: {cpu: 1, memory: 2Gi}
    max: {cpu: 8, memory: 16Gi}
    per_rate: {cpu: 0.01, memory: 16Mi}
  # Rates from a load test.
  - name: api
    rate: 900
    table:
      - {size: {cpu: 2, memory: 4Gi}, rate: 200}
      - {size: {cpu: 4, memory: 8Gi}, rate: 450}

vms:
  - {name: db, demand: {cpu: 8, memory: 32Gi}, host: esx-1, pinned: true}
  - {name: mail, demand: {cpu: 4, memory: 16Gi}, host: esx-2}
  - {name: build, demand: {cpu: 6, memory: 16Gi}, host: esx-7}
  - {name: web-1, service: web, demand: {cpu: 4, memory: 8Gi}, host: esx-1}
  - {name: web-2, service: web, demand: {cpu: 4, memory: 8Gi}, host: esx-2}
  - {name: web-3, service: web, demand: {cpu: 4, memory: 8Gi}, host: esx-3}
  - {name: web-4, service: web, demand: {cpu: 4, memory: 8Gi}, host: esx-4}
  - {name: web-5, service: web, demand: {cpu: 4, memory: 8Gi}, host: esx-5}
  - {name: api-1, service: api, demand: {cpu: 4, memory: 8Gi}, host: esx-3}
  - {name: api-2, service: api, demand: {cpu: 4, memory: 8Gi}, host: esx-6}

rules:
  - {kind: avoid, vms: api, others: db}
