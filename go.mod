module github.com/stowage-solver/stowage

go 1.26.0
