# Runs the cases that wait for a guest, many in each, and deals with guests that die.

set deadline $env(SPILE_TEST_DEADLINE)
set cases_per_guest 60
set guest_options {--vm-disk=256M --vm-disk=256M}

# Whether the script has nothing but begin, end and error probes, and nothing else runs.
proc runs_alone {case} {
    foreach directive {run command record vm} {
        if {[has $case $directive]} {
            return 0
        }
    }
    set other {\mprobe (?!(?:begin|oneshot|end|error)(?:\([-0-9]+\))?\s*\{)|cpu}
    return [expr {![regexp $other [dict get $case script]]}]
}

# Cases of one kind may share a guest.  The kinds run in the order of the first element.
proc guest_kind {case} {
    set release [dict get $case release]
    set options [join [dict get $case vm]]
    if {[slowdown $release] == 1} {
        return [list 1 $release $options]
    }
    # A second CPU is dear in a slow kernel.  So is a hazard, run again when a later case crashes.
    if {[runs_alone $case]} {
        return [list 3 $release --vm-cpus=1]
    }
    if {$options ne ""} {
        return [list 2 $release $options]
    }
    return [list [expr {[dict get $case area] ne "hazards"}] $release ""]
}

proc out_of_time {} {
    return [expr {$::deadline ne "" && [clock seconds] >= $::deadline}]
}

proc add_guest {release options cases} {
    set command "SPILE_TEST_DEADLINE=$::deadline MODULES=[shell_quote $::home/modules/$release] "
    append command "exec [shell_quote [home_of $release]/supervise] guest"
    foreach case $cases {
        append command " [seconds_for $case] [shell_quote [step_of $case guest]]"
    }
    set closing [closing_for $release]
    foreach case $closing {
        append command " +[seconds_for $case] [shell_quote [step_of $case guest]]"
    }
    set stap [list $::build/stap -r $release {*}$::guest_options --vm-share=$::work/steps \
                  --vm-shell $command]
    if {[is_foreign $release]} {
        lappend stap --sysroot=$::sysroot
    }
    if {[slowdown $release] > 1} {
        lappend stap --vm-append=rcupdate.rcu_cpu_stall_timeout=[expr {21 * [slowdown $release]}]
    }
    set in_time [expr {$::deadline eq "" ? ":" : "test \$(date +%s) -lt $::deadline"}]
    pool::add [list sh -c "$in_time || exit 0; exec \"\$@\" $options" sh {*}$stap] \
        [list guest_ended $release $options $cases $closing] \
        [list watch_guest [concat $cases $closing]]
}

# supervise cannot keep the time in a kernel that has hung.  The alarm makes stap show the log.
proc watch_guest {cases pid} {
    foreach case $cases {
        set step [step_of $case guest]
        if {![file exists $step.status] && [file exists $step.started] &&
            [clock seconds] > [file mtime $step.started] + [seconds_for $case] + 20} {
            catch {exec sh -c "kill -ALRM $pid"}
        }
    }
}

# stap knows the fault's marks in the kernel's log, and which versions of QEMU have it.
proc emulator_went_stale {printed} {
    return [regexp -line {^stap: warning: the guest seems to have run a stale breakpoint} $printed]
}

proc run_again {case} {
    file delete {*}[glob -nocomplain -path [step_of $case guest] .*]
    return $case
}

proc guest_ended {release options cases closing status printed} {
    set printed [without_reboots [lindex $cases 0] $printed]
    set unstarted {}
    set blamed 0
    set late_faults {}
    set unchecked 0
    foreach case $closing {
        set outcome [read_outcome [step_of $case guest]]
        send_log "[dict get $outcome seconds] seconds: checking the kernel\n"
        # If a case killed the guest, those before it have yet to be searched for leaks.
        set unchecked [expr {![file exists [step_of $case guest].started]}]
        if {!$unchecked} {
            set late_faults [closing_faults $outcome $cases]
        }
    }
    foreach case $cases {
        set step [step_of $case guest]
        set outcome [read_outcome $step]
        dict set outcome err [read_bytes [step_of $case build].err][dict get $outcome err]
        if {[dict exists $late_faults [dict get $case number]]} {
            dict append outcome faults [dict get $late_faults [dict get $case number]]
        }
        if {[dict get $outcome status] ne "" && $unchecked && ![llength [judge $case $outcome]]} {
            lappend unstarted [run_again $case]
        } elseif {[dict get $outcome status] ne ""} {
            conclude $case $outcome
            incr blamed [expr {[dict get $outcome faults] ne ""}]
        } elseif {[file exists $step.started] && [emulator_went_stale $printed] &&
                  ![dict exists $case retried]} {
            show "[title_of $case] is run again, as the emulator failed:" \
                [lrange [lines_of $printed] 0 9]
            lappend unstarted [dict replace [run_again $case] retried yes]
            incr blamed
        } elseif {[file exists $step.started]} {
            report $case [list "the guest did not survive it" $printed] $outcome
            incr blamed
        } else {
            lappend unstarted $case
        }
    }
    if {[out_of_time]} {
        foreach case $unstarted {
            untested "[title_of $case] (no time was left)"
        }
        set unstarted {}
    }
    if {[llength $unstarted] == [llength $cases] && !$blamed} {
        foreach case $cases {
            report $case [list "its guest did not start" $printed]
            set printed "as above"
        }
        return
    }
    if {$status && !$blamed} {
        fail "the guest of [title_of [lindex $cases 0]], outside any case"
        show "stap said:" [lines_of $printed]
    }
    if {[llength $unstarted]} {
        add_guest $release $options $unstarted
    }
}

proc add_guests {} {
    foreach kind [lsort -integer -index 0 [dict keys $::awaiting]] {
        lassign $kind - release options
        set most [expr {$::cases_per_guest * ([slowdown $release] > 1 ? 3 : 2) / 2}]
        set cases [dict get $::awaiting $kind]
        set cases [lsort -integer -index 0 [lmap case $cases {list [dict get $case number] $case}]]
        set guests [expr {([llength $cases] - 1) / $most + 1}]
        set size [expr {([llength $cases] - 1) / $guests + 1}]
        for {set i 0} {$i < [llength $cases]} {incr i $size} {
            add_guest $release $options [lmap pair [lrange $cases $i [expr {$i + $size - 1}]] {
                lindex $pair 1
            }]
        }
    }
}
