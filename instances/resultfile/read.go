package resultfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/problem"
)

// MaxBytes limits the size of a result file.
const MaxBytes = 1 << 30

// Claim is what a result file states. Nothing in it has been checked against the rules.
type Claim struct {
	Placement problem.Placement
	// Goals has the values that the file states, by name. It may be nil.
	Goals map[string]float64
}

// Read reads a result of the problem. Only the key placement is needed, and unknown keys are
// ignored. A VM that is absent or has a null host is unplaced. Without hosts_on, the hosts in use
// are on. A name that the problem lacks is an error, and errors state their line.
func Read(r io.Reader, p *problem.Problem) (*Claim, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the result is larger than the limit of %d MiB", MaxBytes>>20)
	}
	in := &reader{
		json:    json.NewDecoder(bytes.NewReader(data)),
		vmNames: indexNames("VM", len(p.VMs), func(vm int) string { return p.VMs[vm].Name }),
		hosts:   indexNames("host", len(p.Hosts), func(h int) string { return p.Hosts[h].Name }),
	}
	if err := in.readDocument(); err != nil {
		return nil, locate(err, data, in.json.InputOffset())
	}
	if in.hostOf == nil {
		return nil, errors.New(`there is no "placement": give a result as "stowage solve -o json" prints it`)
	}
	claim := &Claim{Placement: p.Place(in.hostOf), Goals: in.goals}
	if in.on != nil {
		claim.Placement.On = in.on
	}
	return claim, nil
}

type reader struct {
	json           *json.Decoder
	vmNames, hosts names

	hostOf []problem.HostID
	on     []bool
	goals  map[string]float64
}

func (in *reader) readDocument() error {
	seen := map[string]bool{}
	err := in.readObject("a result", func(key string) error {
		if seen[key] {
			return fmt.Errorf("%q is given twice", key)
		}
		seen[key] = true
		switch key {
		case "version":
			return in.readVersion()
		case "placement":
			return in.readPlacement()
		case "hosts_on":
			return in.readHostsOn()
		case "goals":
			return in.readGoals()
		}
		return in.json.Decode(new(json.RawMessage))
	})
	if err != nil {
		return err
	}
	if _, err := in.json.Token(); err != io.EOF {
		return errors.New("more follows the end of the result")
	}
	return nil
}

// readObject calls readValue after each key. Unlike a map, it lets the caller see a repeated key.
func (in *reader) readObject(what string, readValue func(key string) error) error {
	token, err := in.json.Token()
	if err != nil {
		return err
	}
	if token != json.Delim('{') {
		return fmt.Errorf("%s must be a JSON object", what)
	}
	for in.json.More() {
		token, err := in.json.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if err := readValue(key); err != nil {
			return err
		}
	}
	_, err = in.json.Token()
	return err
}

func (in *reader) readVersion() error {
	version := float64(Version)
	if err := decode(in.json, &version, `"version" must be a number`); err != nil {
		return err
	}
	if version != Version {
		return fmt.Errorf("the result has version %g, but this Stowage reads version %d", version, Version)
	}
	return nil
}

// readGoals takes null as no statement, where encoding/json would make it 0.
func (in *reader) readGoals() error {
	var stated map[string]*float64
	if err := decode(in.json, &stated, `"goals" must give a number for each goal`); err != nil {
		return err
	}
	in.goals = map[string]float64{}
	for name, value := range stated {
		if value != nil {
			in.goals[name] = *value
		}
	}
	return nil
}

func (in *reader) readPlacement() error {
	in.hostOf = slices.Repeat([]problem.HostID{problem.NoHost}, len(in.vmNames.all))
	listed := make([]bool, len(in.hostOf))
	return in.readObject(`"placement"`, func(vmName string) error {
		vm, err := in.vmNames.find(vmName)
		if err != nil {
			return err
		}
		if listed[vm] {
			return fmt.Errorf("VM %q is placed twice", vmName)
		}
		listed[vm] = true
		var hostName *string
		if err := decode(in.json, &hostName, `"placement" must give a host's name for each VM`); err != nil || hostName == nil {
			return err
		}
		host, err := in.hosts.find(*hostName)
		in.hostOf[vm] = problem.HostID(host)
		return err
	})
}

func (in *reader) readHostsOn() error {
	var listed []string
	if err := decode(in.json, &listed, `"hosts_on" must be a list of hosts' names`); err != nil || listed == nil {
		return err
	}
	in.on = make([]bool, len(in.hosts.all))
	for _, name := range listed {
		host, err := in.hosts.find(name)
		if err != nil {
			return fmt.Errorf("hosts_on: %w", err)
		}
		in.on[host] = true
	}
	return nil
}

// decode reads the next value, and states wanted if it has another type.
func decode[T any](decoder *json.Decoder, value *T, wanted string) error {
	err := decoder.Decode(value)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return errors.New(wanted)
	}
	return err
}

// locate puts the line on an error that arose at that offset.
func locate(err error, data []byte, offset int64) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("the result is empty")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		offset, err = int64(len(data)), errors.New("the result is cut off")
	} else if syntax, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		// A decoder that mixes tokens and values miscounts its offset, so scan again from the start.
		errors.As(json.Unmarshal(data, new(json.RawMessage)), &syntax)
		offset, err = syntax.Offset, fmt.Errorf(`not JSON, as "stowage solve -o json" prints it: %w`, syntax)
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:offset], []byte("\n")), err)
}

// names finds hosts or VMs by name.
type names struct {
	kind  string
	all   []string
	index map[string]int32
}

func indexNames(kind string, count int, nameOf func(int) string) names {
	n := names{kind: kind, all: make([]string, count), index: make(map[string]int32, count)}
	for i := range count {
		n.all[i] = nameOf(i)
		n.index[n.all[i]] = int32(i)
	}
	return n
}

func (n names) find(name string) (int32, error) {
	if i, known := n.index[name]; known {
		return i, nil
	}
	if nearest, found := suggest.Nearest(name, n.all); found {
		return 0, fmt.Errorf("the problem has no %s %q: did you mean %q?", n.kind, name, nearest)
	}
	return 0, fmt.Errorf("the problem has no %s %q", n.kind, name)
}
