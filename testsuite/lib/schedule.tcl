# Turns cases into steps, which are scripts for supervise: first all the work on this machine,
# then the guests, with many cases in each.

set srcdir [file normalize $srcdir]
set areas $env(SPILE_TEST_AREAS)
set build [file normalize $env(SPILE_TEST_BUILD)]
set home $build/testsuite
set work [file normalize $outdir]/work
set torture $env(SPILE_TEST_TORTURE)

set default_seconds 60
set build_seconds 300
set cases_per_guest 60
set guest_options {--vm-disk=256M --vm-disk=256M}

proc seconds_for {case} {
    return [expr {[value_of $case timeout $::default_seconds] * [slowdown [dict get $case release]]}]
}

proc step_of {case kind} {
    return $::work/steps/[dict get $case number]-$kind
}

proc write_step {case kind shell lines} {
    set release [dict get $case release]
    set folder [dict get $case folder]
    set fixtures $::home/fixtures/[dict get $case area]
    set script "#!$shell\ncd [shell_path $folder] || exit\n"
    append script "export PATH=[shell_path $::build:$::home/bin:$fixtures]:\"\$PATH\"\n"
    foreach {name value} [list RELEASE $release TESTSUITE $::srcdir FIXTURES $fixtures \
                              TORTURE $::torture SLOWDOWN [slowdown $release] \
                              MODULES $::home/modules/$release MODULE $folder/spile_test.ko] {
        append script "export $name=[shell_path $value]\n"
    }
    foreach setting [dict get $case env] {
        append script "export $setting\n"
    }
    write_bytes [step_of $case $kind] "$script[join $lines \n]\n" 0755
    return [step_of $case $kind]
}

proc add_host_step {case kind seconds lines done} {
    pool::add [list $::home/supervise host $seconds [write_step $case $kind /bin/bash $lines]] \
        [list host_step_ended $case $kind $done]
}

proc host_step_ended {case kind done status printed} {
    if {$status} {
        report $case [list "supervise failed: $printed"]
    } else {
        $done $case [read_outcome [step_of $case $kind]]
    }
}

proc conclude {case outcome} {
    send_log "[dict get $outcome seconds] seconds: [title_of $case]\n"
    report $case [judge $case $outcome] $outcome
}

proc stap_line {case flags} {
    return [list "stap -r \"\$RELEASE\" $flags \$STAP_FLAGS test.stp [join [dict get $case args]]"]
}

proc record_lines {case} {
    set flags [join [dict get $case record]]
    if {[dict get $case script] ne ""} {
        append flags " -s test.stp"
    }
    return [list "built=\$(stap-record -r \"\$RELEASE\" -p4 $flags) && cp \"\$built\" \"\$MODULE\""]
}

proc module_built {case outcome} {
    if {[dict get $outcome status] eq "0"} {
        await_guest $case
    } elseif {[has $case expect-error] && ![has $case run]} {
        conclude $case $outcome
    } else {
        report $case [list "the module did not build" {*}[lines_of [dict get $outcome faults]]] \
            $outcome
    }
}

proc await_guest {case} {
    if {[has $case run]} {
        write_step $case guest /bin/bash [dict get $case run]
    } elseif {[has $case command]} {
        write_step $case guest /bin/sh \
            [list "exec staprun \"\$MODULE\" -c [shell_quote [value_of $case command]]"]
    } else {
        write_step $case guest /bin/sh {{exec staprun "$MODULE"}}
    }
    dict lappend ::awaiting [list [dict get $case release] [join [dict get $case vm]]] $case
}

proc start_case {case release} {
    dict set case release $release
    dict set case number [incr ::cases_started]
    dict set case folder $::work/$::cases_started
    set problems [dict get $case problems]
    foreach need [unknown_needs $case] {
        lappend problems "'$need' is not a CONFIG_ option, 'debuginfo', 'optimiser',\
                          'torture' or 'program:NAME'"
    }
    if {[llength $problems]} {
        return [report $case $problems]
    }
    if {[llength [unmet_needs $case $release]]} {
        return [unsupported "[title_of $case] (needs [join [unmet_needs $case $release]])"]
    }
    write_bytes [dict get $case folder]/test.stp [dict get $case script]
    # On this machine, any step may be the one that builds the runtime or indexes a kernel.
    set seconds [value_of $case timeout $::build_seconds]
    if {[has $case host]} {
        add_host_step $case host $seconds [dict get $case host] conclude
    } elseif {[has $case stop-after]} {
        add_host_step $case host $seconds [stap_line $case -p[value_of $case stop-after]] conclude
    } elseif {[has $case record]} {
        add_host_step $case build $::build_seconds [record_lines $case] module_built
    } elseif {[has $case run] && [regexp {^(\s|//[^\n]*\n)*$} [dict get $case script]]} {
        await_guest $case
    } else {
        add_host_step $case build $::build_seconds [stap_line $case "-p4 -m spile_test"] \
            module_built
    }
}

# A case that stays on this machine runs once, for the first kernel that suits it, and one in a
# guest runs on each, unless it says otherwise.
proc releases_for {case releases} {
    set usual [expr {[has $case host] || [has $case stop-after] ? "no" : "yes"}]
    if {[value_of $case each-kernel $usual] eq "yes"} {
        return $releases
    }
    foreach release $releases {
        if {![llength [unmet_needs $case $release]]} {
            return [list $release]
        }
    }
    return [lrange $releases 0 0]
}

proc add_guest {release options cases} {
    set command "MODULES=[shell_quote $::home/modules/$release] "
    append command "exec [shell_quote $::home/supervise] guest"
    foreach case $cases {
        append command " [seconds_for $case] [shell_quote [step_of $case guest]]"
    }
    set stap [list $::build/stap -r $release {*}$::guest_options --vm-share=$::work/steps \
                  --vm-shell $command]
    pool::add [list sh -c "exec \"\$@\" $options" sh {*}$stap] \
        [list guest_ended $release $options $cases] [list watch_guest $cases]
}

# supervise cannot keep the time in a kernel that has hung.  The alarm makes stap show the log.
proc watch_guest {cases pid} {
    foreach case $cases {
        set step [step_of $case guest]
        if {![file exists $step.status]} {
            if {[file exists $step.started] &&
                [clock seconds] > [file mtime $step.started] + [seconds_for $case] + 20} {
                catch {exec sh -c "kill -ALRM $pid"}
            }
            return
        }
    }
}

# When the kernel patches its own text, QEMU's threads may keep running a breakpoint that is no
# longer there.  The guest then oopses on it, or spins at an instruction that was being patched.
proc emulator_went_stale {printed} {
    return [expr {[string match {*int3: *} $printed] ||
                  ([string match {*soft lockup*} $printed] &&
                   [regexp {Code: [^\n]*(<0f> 1f 44 00 00|<66> 90|<e8>|<e9>|<eb>)} $printed])}]
}

proc guest_ended {release options cases status printed} {
    set unstarted {}
    set blamed 0
    foreach case $cases {
        set step [step_of $case guest]
        set outcome [read_outcome $step]
        dict set outcome err [read_bytes [step_of $case build].err][dict get $outcome err]
        if {[dict get $outcome status] ne ""} {
            conclude $case $outcome
            incr blamed [file exists $step.faults]
        } elseif {[file exists $step.started] && [emulator_went_stale $printed] &&
                  ![dict exists $case retried]} {
            show "[title_of $case] is run again, as the emulator failed:" [lrange [lines_of $printed] 0 9]
            file delete $step.started
            lappend unstarted [dict replace $case retried yes]
            incr blamed
        } elseif {[file exists $step.started]} {
            report $case [list "the guest did not survive it" $printed] $outcome
            incr blamed
        } else {
            lappend unstarted $case
        }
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
    dict for {kind cases} $::awaiting {
        set cases [lsort -integer -index 0 [lmap case $cases {list [dict get $case number] $case}]]
        set guests [expr {([llength $cases] - 1) / $::cases_per_guest + 1}]
        set size [expr {([llength $cases] - 1) / $guests + 1}]
        for {set i 0} {$i < [llength $cases]} {incr i $size} {
            add_guest {*}$kind [lmap pair [lrange $cases $i [expr {$i + $size - 1}]] {
                lindex $pair 1
            }]
        }
    }
}

proc run_cases {cases releases width} {
    set ::awaiting {}
    file delete -force $::work
    add_fixtures $cases $releases
    pool::drain $width
    foreach case $cases {
        foreach release [releases_for $case $releases] {
            start_case $case $release
        }
    }
    pool::drain $width
    add_guests
    pool::drain $width
}
