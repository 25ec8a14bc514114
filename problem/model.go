package problem

type Model struct{ Problem *Problem }
