version: 1
hosts:
  - {name: esx-1, capacity: {cpu: 16, memory: 64Gi}}
  - {name: esx-2, capacity: {cpu: 16, memory: 64Gi}}
  - {name: esx-3, capacity: {cpu: 16, memory: 64Gi}}
  - {name: esx-4, capacity: {cpu: 16, memory: 64Gi}}
  - {name: esx-5, capacity: {cpu: 16, memory: 64Gi}}
  - {name: esx-6, capacity: {cpu: 16, memory: 64Gi}}
  - {name: esx-7, capacity: {cpu: 16, memory: 64Gi}}
  - {name: esx-8, capacity: {cpu: 16, memory: 64Gi}}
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
  - {name: web-6, service: web}
  - {name: web-7, service: web}
  - {name: web-8, service: web}
  - {name: web-9, service: web}
  - {name: web-10, service: web}
  - {name: web-11, service: web}
  - {name: web-12, service: web}
  - {name: web-13, service: web}
  - {name: api-3, service: api}
  - {name: api-4, service: api}
  - {name: api-5, service: api}
  - {name: api-6, service: api}
  - {name: api-7, service: api}
  - {name: api-8, service: api}
  - {name: api-9, service: api}
  - {name: api-10, service: api}
services:
  - {name: web, rate: 2000, min: {cpu: 1, memory: 2Gi}, max: {cpu: 8, memory: 16Gi}, per_rate: {cpu: 0.01, memory: 16Mi}, max_vms: 13}
  - {name: api, rate: 900, min: {cpu: 2, memory: 4Gi}, max: {cpu: 4, memory: 8Gi}, table: [{size: {cpu: 2, memory: 4Gi}, rate: 200}, {size: {cpu: 4, memory: 8Gi}, rate: 450}], max_vms: 10}
rules:
  - {kind: avoid, vms: [api], others: [db]}
