# Turns cases into steps, which are scripts for supervise: first all the work on this machine,
# then the guests, with many cases in each.

set srcdir [file normalize $srcdir]
set areas $env(SPILE_TEST_AREAS)
set build [file normalize $env(SPILE_TEST_BUILD)]
set home $build/testsuite
set work [file normalize $outdir]/work
set torture $env(SPILE_TEST_TORTURE)
set whole_matrix $env(SPILE_TEST_ALL)
set runtimes $env(SPILE_TEST_RUNTIMES)

set default_seconds 60
set build_seconds 300

proc seconds_for {case} {
    return [expr {[value_of $case timeout $::default_seconds] * [slowdown [dict get $case release]]}]
}

proc step_of {case kind} {
    return $::work/steps/[dict get $case number]-$kind
}

proc write_step {case kind shell lines} {
    set release [dict get $case release]
    set folder [dict get $case folder]
    set runtime [dict get $case runtime]
    set built $folder/spile_test.[expr {$runtime eq "bpf" ? "bo" : "ko"}]
    set home [home_of $release]
    set fixtures $home/fixtures/[dict get $case area]
    set script "#!$shell\ncd [shell_path $folder] || exit\n"
    append script "export PATH=[shell_path $::build:[tools_of $release]$home/bin:$fixtures]:\"\$PATH\"\n"
    foreach {name value} [list RELEASE $release TESTSUITE $::srcdir FIXTURES $fixtures \
                              MACHINE [machine_of $release] ALIKE [releases_like $release] \
                              LEAST_DWARF [least_debug_path $release] \
                              SPILE_SYSROOT [expr {$kind eq "guest" ? "" : [sysroot_of $release]}] \
                              TORTURE $::torture SLOWDOWN [slowdown $release] \
                              SANITIZED [kernel_has $release sanitizers] \
                              MODULES $::home/modules/$release MODULE $built RUNTIME $runtime \
                              PROCFS [expr {$runtime eq "bpf" ? "/run/spile" : "/proc/systemtap"}]] {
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
    foreach stream {out err} {
        dict set outcome $stream [without_reboots $case [dict get $outcome $stream]]
    }
    send_log "[dict get $outcome seconds] seconds: [title_of $case]\n"
    report $case [judge $case $outcome] $outcome
}

# One hit may take as long as the overload guard's whole interval, in a kernel that is slow enough.
# A case that runs stap in the guest counts on finding the plain module in the cache.
proc slow_kernel_flags {case} {
    set times [slowdown [dict get $case release]]
    if {$times == 1 || [regexp {OVERLOAD|overhead} $case] ||
        [regexp {\mstap\M} [dict get $case run]]} {
        return ""
    }
    return " -DSTP_OVERLOAD_THRESHOLD=[expr {800000000 * $times}]\
            -DSTP_OVERLOAD_INTERVAL=[expr {1000000000 * $times}]"
}

proc stap_line {case flags} {
    if {[dict get $case runtime] eq "bpf"} {
        append flags " --bpf"
    }
    return [list "stap -r \"\$RELEASE\" $flags \$STAP_FLAGS test.stp [join [dict get $case args]]"]
}

proc record_lines {case} {
    set flags [join [dict get $case record]]
    if {[dict get $case script] ne ""} {
        append flags " -s test.stp"
    }
    return [list "built=\$(stap-record -r \"\$RELEASE\" --runtime=\$RUNTIME -p4 $flags) && cp \"\$built\" \"\$MODULE\""]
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
    dict lappend ::awaiting [guest_kind $case] $case
}

proc has_script {case} {
    return [expr {![regexp {^(\s|//[^\n]*\n)*$} [dict get $case script]]}]
}

proc start_case {case release runtime} {
    set case [for_machine $case [machine_of $release]]
    dict set case release $release
    dict set case runtime $runtime
    if {[passed_before $case]} {
        return [untested "[title_of $case] (passed before)"]
    }
    dict set case number [incr ::cases_started]
    dict set case folder $::work/$::cases_started
    set problems [dict get $case problems]
    foreach need [unknown_needs $case] {
        lappend problems "'$need' is not a CONFIG_ option, 'debuginfo', 'optimiser',\
                          'native', 'fleet', 'module-types',\
                          'torture', 'kernel:WORD' or 'program:NAME'"
    }
    if {[llength $problems]} {
        return [report $case $problems]
    }
    if {[llength [unmet_needs $case $release]]} {
        return [unsupported "[title_of $case] (needs [join [unmet_needs $case $release]])"]
    }
    write_bytes [dict get $case folder]/test.stp [dict get $case script]
    # On this machine, any step may be the one that builds the runtime or indexes a kernel.
    set seconds [expr {[value_of $case timeout $::build_seconds] * [slowdown $release]}]
    if {[has $case host]} {
        add_host_step $case host $seconds [dict get $case host] conclude
    } elseif {[has $case stop-after]} {
        add_host_step $case host $seconds [stap_line $case -p[value_of $case stop-after]] conclude
    } elseif {[has $case record]} {
        add_host_step $case build $::build_seconds [record_lines $case] module_built
    } elseif {[has $case prepare]} {
        add_host_step $case build $::build_seconds [dict get $case prepare] module_built
    } elseif {[has $case run] && ![has_script $case]} {
        await_guest $case
    } else {
        add_host_step $case build $::build_seconds \
            [stap_line $case "-p4 -m spile_test[slow_kernel_flags $case]"] module_built
    }
}

proc stays_here {case} {
    return [expr {[has $case host] || [has $case stop-after]}]
}

# The torture run is about the kernel, and leaves what stays on this machine to the ordinary one.
proc is_wanted {case} {
    return [expr {$::torture eq "" || ![stays_here $case] || "torture" in [needs_of $case] ||
                  [dict get $case area] eq "hazards" || [string match *TORTURE* $case]}]
}

# Only a script that the driver builds for a guest can go to either back end.
proc runtimes_for {case} {
    if {[has $case bpf-only]} {
        set suited bpf
    } elseif {[has $case module-only] || [stays_here $case] ||
              !([has_script $case] || [has $case record])} {
        set suited kernel
    } else {
        set suited {kernel bpf}
    }
    return [lmap runtime $::runtimes {if {$runtime in $suited} {set runtime} else continue}]
}

# A list of kernels and back ends.  A case runs once, on the first of each that suits it.  One of
# the short set runs there on each back end, and on the kernels like that one.  Some of those run on
# everything, and so does every case that needs a guest if the whole matrix is wanted.
proc runs_of {case releases} {
    set runtimes [runtimes_for $case]
    set reach [value_of $case short-set no]
    if {$::whole_matrix ne "" && (![stays_here $case] || [has $case short-set])} {
        set reach everywhere
    }
    set suited [lmap release $releases {
        if {[llength [unmet_needs $case $release]]} continue else {set release}
    }]
    set first [lindex [concat $suited $releases] 0]
    set runs {}
    foreach release $releases {
        foreach runtime $runtimes {
            set is_first [list [expr {$release eq $first}] [expr {$runtime eq [lindex $runtimes 0]}]]
            if {$runtime eq "bpf" && ![kernel_has $release kernel:bpf_loop]} {
                continue
            }
            if {$reach eq "everywhere" || 0 ni $is_first ||
                ($reach eq "yes" && 1 in $is_first && $release in [releases_like $first])} {
                lappend runs $release $runtime
            }
        }
    }
    return $runs
}

proc run_cases {cases releases width} {
    set ::awaiting {}
    file delete -force $::work
    set cases [lmap case $cases {if {[is_wanted $case]} {set case} else continue}]
    add_fixtures $cases $releases
    pool::drain $width
    foreach case $cases {
        foreach {release runtime} [runs_of $case $releases] {
            start_case $case $release $runtime
        }
    }
    pool::drain $width
    add_guests
    pool::drain $width
}
