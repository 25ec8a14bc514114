package vsphere

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/spreadsheet"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

const (
	hostsCSV = `Host,Datacenter,Cluster,# Cores,# Memory,CPU usage %,Max EVC,in Maintenance Mode,vRAM
new,A,Prod,10,102400,10,intel-skylake,False,12288
old,A,Prod,10,102400,10,intel-haswell,False,4224
far,B,Prod,10,102400,40,intel-haswell,False,8192
solo,B,,10,102400,0,amd-zen,True,0
`
	vmsCSV = `VM,Powerstate,Template,SRM Placeholder,CPUs,Memory,FT State,Cluster rule(s),Cluster rule name(s),Datacenter,Cluster,Host,VM ID
dc,poweredOn,False,False,2,4096,notConfigured,Anti Affinity,DCs,A,Prod,new,vm-1
dc,poweredOn,False,False,2,4096,notConfigured,Anti Affinity,DCs,A,Prod,old,vm-2
ft,poweredOn,False,False,2,8192,running,,,A,Prod,new,vm-3
off,poweredOff,False,False,2,8192,notConfigured,,,A,Prod,old,vm-4
gold,poweredOff,True,False,2,8192,notConfigured,,,A,Prod,old,vm-5
busy,poweredOn,False,False,10,8192,notConfigured,,,B,Prod,far,vm-6
vCLS (1),poweredOn,False,False,1,128,notConfigured,,,A,Prod,old,vm-7
shadow,poweredOff,False,True,2,8192,notConfigured,,,A,Prod,old,vm-8
`
)

func file(name, text string) source.File {
	f, _ := source.Stream(name, strings.NewReader(text))
	return f
}

func folder(hosts, vms string) []source.File {
	return []source.File{file("RVTools_tabvHost.csv", hosts), file("RVTools_tabvInfo.csv", vms)}
}

func mustRead(t *testing.T, files []source.File, o export.Options) *problem.Problem {
	t.Helper()
	require.True(t, Recognize(files))
	p, _, err := Read(files, o)
	require.NoError(t, err)
	require.NoError(t, p.Validate())
	return p
}

func workbook(t *testing.T, hostSheet, vmSheet string) []source.File {
	book := excelize.NewFile()
	for name, text := range map[string]string{hostSheet: hostsCSV, vmSheet: vmsCSV} {
		_, err := book.NewSheet(name)
		require.NoError(t, err)
		for i, line := range strings.Split(text, "\n") {
			cell, _ := excelize.CoordinatesToCellName(1, i+1)
			require.NoError(t, book.SetSheetRow(name, cell, new(strings.Split(line, ","))))
		}
	}
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	return []source.File{file("export.xlsx", saved.String())}
}

func TestModel(t *testing.T) {
	p := mustRead(t, folder(hostsCSV, vmsCSV), export.Options{})
	require.Len(t, p.VMs, 6)
	assert.Equal(t, "dc (vm-2)", p.VMs[1].Name)
	assert.True(t, p.VMs[2].Pinned)
	assert.Equal(t, []int64{0, 0}, p.VMs[3].Demand)
	assert.Equal(t, []int64{2, 8 << 30}, p.VMs[3].DemandWhenOn)
	assert.Nil(t, p.VMs[4].DemandWhenOn)
	assert.Equal(t, "Prod (B)", p.Hosts[2].Labels["cluster"])
	assert.EqualValues(t, 20, p.Hosts[2].Capacity[cpu], "10 vCPUs use 40%, so 20 use 80%")
	assert.EqualValues(t, 95<<30, p.Hosts[0].Room(memory))
	assert.Equal(t, problem.Drain, p.Hosts[3].State)

	broken := func(vm int, to problem.HostID) (names []string) {
		hosts := slices.Clone(p.Current)
		hosts[vm] = to
		for _, rule := range p.Rules {
			if rule.Check(p, problem.Placement{Host: hosts}) != nil {
				names = append(names, rule.Name())
			}
		}
		return names
	}
	assert.Empty(t, broken(3, 0))
	assert.Contains(t, strings.Join(broken(3, 2), ""), "stay in Prod (A)")
	assert.Contains(t, strings.Join(broken(1, 0), ""), "DCs")
	assert.Contains(t, strings.Join(broken(2, 1), ""), "intel-skylake or later")
}

func TestVariantsGiveOneProblem(t *testing.T) {
	german := strings.NewReplacer(",", ";", "\n", "\r\n", "102400", "102.400", "8192", "8.192", "False", "FALSCH", "True", "WAHR")
	_, hostRows, _ := strings.Cut(hostsCSV, "\n")
	_, vmRows, _ := strings.Cut(vmsCSV, "\n")
	want := mustRead(t, folder(hostsCSV, vmsCSV), export.Options{})
	for name, files := range map[string][]source.File{
		"workbook":     workbook(t, "vHost", "vInfo"),
		"old workbook": workbook(t, "tabvHost", "tabvInfo"),
		"renamed":      {file("a.csv", vmsCSV), file("b.csv", hostsCSV)},
		"German":       folder(german.Replace(hostsCSV), german.Replace(vmsCSV)),
		"titled":       folder("Our hosts\n\n"+hostsCSV+"Total,,,40\n", "sep=,\n"+vmsCSV+",,,\n"),
		"DBColumnNames": folder(
			"vHostName,vHostDatacenter,vHostCluster,vHostNumCpuCores,vHostMemorySize,vHostOverallCpuUsage,vHostMaxEVCModeKey,"+
				"vHostinMaintenanceMode,vHostvRAM\n"+hostRows,
			"vInfoVMName,vInfoPowerstate,vInfoTemplate,vInfoSRMPlaceHolder,vInfoCPUs,vInfoMemory,vInfoFaultToleranceState,"+
				"vInfoClusterRule,vInfoClusterRuleName,vInfoDataCenter,vInfoCluster,vInfoHost,vInfoObjectID\n"+vmRows),
	} {
		assert.Equal(t, want, mustRead(t, files, export.Options{}), name)
	}
}

func TestWorkbooksAreToldApart(t *testing.T) {
	assert.False(t, spreadsheet.Recognize(workbook(t, "vHost", "vInfo")))
	assert.False(t, Recognize(workbook(t, "Hosts", "VMs")))
	assert.True(t, spreadsheet.Recognize(workbook(t, "Hosts", "VMs")))
}

func TestFlawedExports(t *testing.T) {
	edited := func(from, to string) *problem.Problem {
		return mustRead(t, folder(hostsCSV, strings.Replace(vmsCSV, from, to, 1)), export.Options{})
	}
	p := edited(",far,", ",gone,")
	assert.Equal(t, problem.NoHost, p.Current[5])
	assert.Contains(t, p.NoPlan, "1 of 6 VMs")

	p = edited("10,8192", "10,1024")
	assert.True(t, p.Hosts[2].KeepOn, "vHost shows 7 GiB that vInfo does not")
	assert.EqualValues(t, 88<<30, p.Hosts[2].Room(memory))

	p = edited("busy", "NTNX-1-A-CVM")
	assert.True(t, p.Hosts[2].KeepOn)
	assert.EqualValues(t, 10, p.Hosts[2].Overhead[cpu])

	assert.True(t, edited("Anti Affinity", "VM to Host").VMs[0].Pinned)

	_, _, err := Read(folder(strings.Replace(hostsCSV, "# Memory", "Other", 1), vmsCSV), export.Options{})
	assert.ErrorContains(t, err, `vHost has no column "# Memory"`)
	_, _, err = Read(folder(hostsCSV, vmsCSV), export.Options{Overcommit: map[string]float64{"disk": 2}})
	assert.ErrorContains(t, err, `cannot overcommit "disk"`)
}

func FuzzRead(f *testing.F) {
	f.Add(hostsCSV, vmsCSV)
	f.Fuzz(func(t *testing.T, hosts, vms string) {
		if p, _, err := Read(folder(hosts, vms), export.Options{}); err == nil {
			assert.NoError(t, p.Validate())
		}
	})
}
