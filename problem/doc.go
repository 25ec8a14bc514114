// Package problem describes a fleet and what is wanted of it, and judges answers.
//
// A [Problem] lists hosts, VMs, rules and goals. A [Placement] is an answer to it, and [Check]
// judges one from scratch. Solvers work on a [Model], the problem compiled for speed, by moving
// units of VMs on a [State]. Check shares no code with those two, so it catches their mistakes.
//
// A [Rule] or [Goal] of your own needs only a name and a way to judge a whole placement. To make
// it as fast as the built-in ones, also implement [RuleBinder] or [GoalBinder], as they do.
package problem
