openapi: 3.1.0
info:
  title: Stowage
  version: '1'
  description: >-
    Decides which VM goes on which host, and plans a safe way there. Answers are those of the command line's -o json.
    Later releases may add keys. The paths under /extender/ follow kube-scheduler's own protocol, and are not listed here.
servers:
  - url: /
security:
  - {}
  - token: []
  - certificate: []
paths:
  /v1/solve:
    post:
      operationId: solve
      summary: Place the VMs, say how close that is to the best, and plan the way there
      parameters:
        - $ref: '#/components/parameters/goal'
        - $ref: '#/components/parameters/drain'
        - $ref: '#/components/parameters/max-moves'
        - $ref: '#/components/parameters/overcommit'
        - $ref: '#/components/parameters/max-use'
        - $ref: '#/components/parameters/count-powered-off'
        - $ref: '#/components/parameters/allow'
        - $ref: '#/components/parameters/spare'
        - $ref: '#/components/parameters/spare-per'
        - $ref: '#/components/parameters/time'
        - $ref: '#/components/parameters/solver'
        - $ref: '#/components/parameters/seed'
        - $ref: '#/components/parameters/threads'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Problem'}
          application/octet-stream: {} # any one-file input; its content tells its format
      responses:
        '200':
          description: The best answer found. Its status says whether it is complete.
          headers:
            Stowage-Notice: {$ref: '#/components/headers/Notice'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Result'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/Busy'}
        '503': {$ref: '#/components/responses/Busy'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/plan:
    post:
      operationId: plan
      summary: Plan a safe way to a placement of your choice
      parameters:
        - $ref: '#/components/parameters/goal'
        - $ref: '#/components/parameters/drain'
        - $ref: '#/components/parameters/max-moves'
        - $ref: '#/components/parameters/overcommit'
        - $ref: '#/components/parameters/max-use'
        - $ref: '#/components/parameters/count-powered-off'
        - $ref: '#/components/parameters/allow'
        - $ref: '#/components/parameters/spare'
        - $ref: '#/components/parameters/spare-per'
        - $ref: '#/components/parameters/time'
        - $ref: '#/components/parameters/replicas'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PlanRequest'}
      responses:
        '200':
          description: The target with its plan, or why there is no plan.
          headers:
            Stowage-Notice: {$ref: '#/components/headers/Notice'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PlanAnswer'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/Busy'}
        '503': {$ref: '#/components/responses/Busy'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/check:
    post:
      operationId: check
      summary: Judge the current placement, or a result and its plan
      parameters:
        - $ref: '#/components/parameters/goal'
        - $ref: '#/components/parameters/drain'
        - $ref: '#/components/parameters/max-moves'
        - $ref: '#/components/parameters/overcommit'
        - $ref: '#/components/parameters/max-use'
        - $ref: '#/components/parameters/count-powered-off'
        - $ref: '#/components/parameters/allow'
        - $ref: '#/components/parameters/spare'
        - $ref: '#/components/parameters/spare-per'
        - $ref: '#/components/parameters/time'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CheckRequest'}
      responses:
        '200':
          description: The judgement. Its ok says whether all is well.
          headers:
            Stowage-Notice: {$ref: '#/components/headers/Notice'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Audit'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/Busy'}
        '503': {$ref: '#/components/responses/Busy'}
        default: {$ref: '#/components/responses/Failure'}
  /healthz:
    get:
      operationId: health
      summary: Say that the server is ready
      security: []
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {type: object}
        default: {$ref: '#/components/responses/Failure'}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics
      responses:
        '200':
          description: OK
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Failure'}
  /openapi.json:
    get:
      operationId: description
      summary: This description
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {type: object}
        default: {$ref: '#/components/responses/Failure'}
  /problem.schema.json:
    get:
      operationId: problemSchema
      summary: The JSON Schema of the problem file
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {type: object}
        default: {$ref: '#/components/responses/Failure'}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    certificate: {type: mutualTLS}
  headers:
    Notice:
      description: Something allowed that looks like a slip, such as a size without its unit. It may be repeated.
      schema: {type: string}
  parameters:
    goal:
      name: goal
      in: query
      description: >-
        Goals to minimise, in order of priority: built-in ones, the problem's own by name, one with parameters
        (fragments:cpu=16), or a sum (10*hosts+moves, with the plus sign written as %2B).
      explode: false
      schema: {type: array, items: {type: string}}
    drain:
      name: drain
      in: query
      description: Hosts that must end empty. Without goal, the goal is then moves.
      explode: false
      schema: {type: array, items: {type: string}}
    max-moves:
      name: max-moves
      in: query
      description: Move at most this many running VMs.
      schema: {type: integer, minimum: 0}
    overcommit:
      name: overcommit
      in: query
      description: Ratios by resource, such as cpu=4,memory=1.2.
      schema: {type: string}
    max-use:
      name: max-use
      in: query
      description: The share of a resource that no host may exceed, such as cpu=0.8.
      schema: {type: string}
    count-powered-off:
      name: count-powered-off
      in: query
      description: Keep room for the VMs that are switched off.
      schema: {type: boolean}
    allow:
      name: allow
      in: query
      description: Kinds of disruption to accept in an export, or all.
      explode: false
      schema: {type: array, items: {type: string}}
    spare:
      name: spare
      in: query
      description: Survive the loss of this many hosts in each cluster. The default is 1 for a platform's export, else 0.
      schema: {type: integer, minimum: 0}
    spare-per:
      name: spare-per
      in: query
      description: Lose whole domains of this host label, such as zone.
      schema: {type: string}
    time:
      name: time
      in: query
      description: The limit, such as 500ms; a bare number is seconds. At most the server's --max-time.
      schema: {type: string}
    solver:
      name: solver
      in: query
      description: The algorithm, as "stowage solvers" lists them.
      schema: {type: string, default: auto}
    seed:
      name: seed
      in: query
      description: The seed of the solver's random choices.
      schema: {type: integer, minimum: 0}
    threads:
      name: threads
      in: query
      description: How many cores to use. The default is all.
      schema: {type: integer, minimum: 0}
    replicas:
      name: replicas
      in: query
      description: How to choose between migrating and recreating replaceable VMs.
      schema: {type: string, default: auto}
  responses:
    BadInput:
      description: The query or the body is wrong.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    Unauthorized:
      description: The token or client certificate is missing or wrong.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    Forbidden:
      description: The request seems to come from a web page.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    TooSlow:
      description: The body stalled, or took too long to arrive.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    TooLarge:
      description: The body, or the problem that it describes, is above a limit.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    Busy:
      description: The queue is full (429), or the wait was too long or the server is shutting down (503).
      headers:
        Retry-After:
          schema: {type: integer}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    Failure:
      description: Any other failure.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
  schemas:
    Problem:
      description: A problem file, which /problem.schema.json describes, or an export in JSON.
      type: object
    ProblemOrText:
      oneOf:
        - $ref: '#/components/schemas/Problem'
        - {type: string, description: The text of any one-file input.}
    Target:
      description: A result, or its text. Only placement is needed.
      type: [object, string]
      required: [placement]
      properties:
        placement: {type: object, additionalProperties: {type: [string, 'null']}}
      additionalProperties: true
    PlanRequest:
      type: object
      required: [problem, to]
      properties:
        problem: {$ref: '#/components/schemas/ProblemOrText'}
        to: {$ref: '#/components/schemas/Target'}
      additionalProperties: false
    CheckRequest:
      type: object
      required: [problem]
      properties:
        problem: {$ref: '#/components/schemas/ProblemOrText'}
        result: {$ref: '#/components/schemas/Target'}
      additionalProperties: false
    Names: {type: array, items: {type: string}}
    Goals: {type: object, additionalProperties: {type: number}}
    Cells: {type: array, description: 'Cells of a host, counted from 0.', items: {type: integer}}
    Result:
      type: object
      required: [version, status, solver, stop, goals, bounds, placement, hosts_on, violations, unplaced]
      properties:
        version: {type: integer}
        status: {type: string, enum: [optimal, feasible, partial, infeasible]}
        solver: {type: string}
        stop: {type: string, enum: [finished, time, cancelled]}
        impossible: {type: string, description: The proof that the problem is infeasible.}
        goals: {$ref: '#/components/schemas/Goals'}
        bounds: {$ref: '#/components/schemas/Goals'}
        placement: {type: object, description: The host of each VM., additionalProperties: {type: string}}
        cells: {type: object, description: The cells of each VM that takes some., additionalProperties: {$ref: '#/components/schemas/Cells'}}
        hosts_on: {$ref: '#/components/schemas/Names'}
        sizes: {type: object, description: The new size of each VM that is resized, and of each that a service runs.}
        stopped: {$ref: '#/components/schemas/Names'}
        services:
          type: array
          items:
            type: object
            required: [name, served, required, vms]
            properties:
              name: {type: string}
              served: {type: number}
              required: {type: number}
              vms: {$ref: '#/components/schemas/Names'}
        violations: {$ref: '#/components/schemas/Violations'}
        unplaced: {$ref: '#/components/schemas/Unplaced'}
        warnings:
          type: array
          items:
            type: object
            properties:
              message: {type: string}
              vms: {$ref: '#/components/schemas/Names'}
        notes: {type: array, items: {type: string}}
        conflict: {type: object, description: A small part of an infeasible problem that is impossible by itself.}
        headroom: {$ref: '#/components/schemas/Headroom'}
        fleet: {type: object, description: 'The hosts to keep, buy and retire, by type.'}
        powered_off: {type: object, description: What it would take to start the VMs that are switched off.}
        ledger: {type: array, description: 'What was read, assumed and skipped in an export.', items: {type: object}}
        no_plan: {type: string}
        plan: {$ref: '#/components/schemas/Plan'}
    Violations:
      type: array
      items:
        type: object
        required: [rule, where, vms, message, old]
        properties:
          rule: {type: string}
          where: {type: string}
          vms: {$ref: '#/components/schemas/Names'}
          message: {type: string}
          old: {type: boolean, description: The current placement has this breach too.}
    Unplaced:
      type: array
      items:
        type: object
        required: [vm]
        properties:
          vm: {type: string}
          reason: {type: string}
    Headroom:
      type: object
      required: [spare, verdict, summary]
      properties:
        spare: {type: integer}
        per: {type: string}
        verdict: {type: string, enum: [survives, fails, unknown]}
        summary: {type: string}
        failures: {type: array, items: {type: object}}
        bound: {$ref: '#/components/schemas/Names'}
    Plan:
      type: object
      required: [seconds, steps]
      properties:
        seconds: {type: number}
        bytes: {type: number}
        critical_path: {type: array, items: {type: integer}}
        steps: {type: array, items: {$ref: '#/components/schemas/Step'}}
    Step:
      type: object
      required: [id, action, after, start, end]
      properties:
        id: {type: integer}
        action: {type: string, examples: [migrate, start, stop, resize, evict, power_on, power_off]}
        vm: {type: string}
        host: {type: string}
        from: {type: string}
        to: {type: string}
        from_cells: {$ref: '#/components/schemas/Cells'}
        to_cells: {$ref: '#/components/schemas/Cells'}
        size: {type: object}
        after: {type: array, description: The steps that must end first. This alone keeps the plan safe., items: {type: integer}}
        start: {type: number}
        end: {type: number}
        bytes: {type: number}
        parking: {type: boolean}
    PlanAnswer:
      oneOf:
        - $ref: '#/components/schemas/Result'
        - $ref: '#/components/schemas/Refusal'
    Refusal:
      type: object
      required: [version, status, no_plan, blocked, violations]
      properties:
        version: {type: integer}
        status: {type: string, enum: [partial, infeasible]}
        no_plan: {type: string}
        blocked: {$ref: '#/components/schemas/Names'}
        violations: {$ref: '#/components/schemas/Violations'}
    Audit:
      type: object
      required: [ok, checked, goals, violations, unplaced, waiting, misstated, faults]
      properties:
        ok: {type: boolean}
        checked: {type: string, enum: [current, result]}
        goals: {$ref: '#/components/schemas/Goals'}
        violations: {$ref: '#/components/schemas/Violations'}
        unplaced: {$ref: '#/components/schemas/Unplaced'}
        waiting: {$ref: '#/components/schemas/Unplaced'}
        misstated: {type: array, description: Goals whose stated value is not the actual one., items: {type: object}}
        plan: {type: string, enum: [safe, faulty, absent]}
        faults: {type: array, description: What is unsafe in the plan., items: {type: object}}
        headroom: {$ref: '#/components/schemas/Headroom'}
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [message, cause]
          properties:
            message: {type: string, description: The place and the cause in one line.}
            cause: {type: string}
            in: {type: string, examples: [query, body, problem, to, result]}
            line: {type: integer, description: 'From 1, within the part that "in" names.'}
            column: {type: integer}
            path: {type: string, description: 'The parameter, or the way to the value, such as vms[3].demand.cpu.'}
