# A night's batch work and the fleet for it. Try: stowage schedule examples/tasks.yaml
version: 1
tasks:                        # seconds are those at speed 1
  - {name: simulate, count: 4, cores: 16, seconds: 1h}
  - {name: render, count: 12, cores: 8, seconds: 25m}
  - {name: train, count: 2, cores: 24, seconds: 40m}
  - {name: test, count: 20, cores: 2, seconds: 600}
  - {name: report, cores: 1, seconds: 90}
hosts:                        # watts are those of one core
  - name: fast
    cores: 32
    busy_watts: 14
    idle_watts: 2
    vms:
      - {name: large, count: 2, cores: 16, speed: 1.5}
  - {name: frugal, count: 2, cores: 16, busy_watts: 5, idle_watts: 1}   # without vms, the host is one VM
