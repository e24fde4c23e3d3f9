# What cases need before they run: a kernel's features, programs and kernel modules.

proc kernel_config {release} {
    if {![info exists ::config($release)]} {
        set ::config($release) [split [read_bytes /lib/modules/$release/build/.config] "\n"]
    }
    return $::config($release)
}

# Whether a word is in the kernel's header for BPF or for perf events.
proc kernel_declares {release name} {
    if {![info exists ::declared($release,$name)]} {
        set folder /lib/modules/$release
        set files [glob -nocomplain $folder/{build,source}/include/{uapi/linux/bpf,linux/perf_event}.h]
        set ::declared($release,$name) [expr {![catch {exec grep -qw $name /dev/null {*}$files}]}]
    }
    return $::declared($release,$name)
}

proc kernel_has {release need} {
    if {[string match !* $need]} {
        return [expr {![kernel_has $release [string range $need 1 end]]}]
    }
    if {$need eq "optimiser"} {
        return [expr {![info exists ::env(STAP_FLAGS)] || "-u" ni [split $::env(STAP_FLAGS)]}]
    }
    if {$need eq "native"} {
        return [expr {![is_foreign $release]}]
    }
    if {$need eq "module-types"} {
        return [expr {[kernel_has $release CONFIG_DEBUG_INFO_BTF_MODULES] ||
                      [kernel_has $release debuginfo]}]
    }
    if {$need eq "fleet"} {
        return [expr {[is_foreign $release] && ![is_foreign [lindex $::releases 0]]}]
    }
    if {[regexp {^kernel:(.+)} $need -> name]} {
        return [kernel_declares $release $name]
    }
    if {$need eq "torture"} {
        return [expr {$::torture ne ""}]
    }
    if {$need eq "all"} {
        return [expr {$::whole_matrix ne ""}]
    }
    if {$need eq "sanitizers"} {
        return [info exists ::env(SANITIZERS)]
    }
    if {[regexp {^program:(.+)} $need -> name]} {
        set path [lindex [auto_execok $name] 0]
        return [expr {$path ne "" && ($name in $::cross_tools ||
                                      [file exists [sysroot_of $release]$path])}]
    }
    if {$need eq "debuginfo"} {
        # A package of headers may have a vmlinux too, with only BTF in it.
        set built /lib/modules/$release/build/vmlinux
        return [expr {[file exists /usr/lib/debug/boot/vmlinux-$release] ||
                      ![catch {exec readelf -SW $built | grep -qw .debug_info}]}]
    }
    set pattern [expr {[string match *=* $need] ? $need : "$need=*"}]
    return [expr {[lsearch -glob [kernel_config $release] $pattern] >= 0}]
}

# For a case that does without DWARF.  Modules that have no BTF still get theirs.
proc least_debug_path {release} {
    if {[kernel_has $release CONFIG_DEBUG_INFO_BTF_MODULES]} {
        return ""
    }
    set modules lib/modules/$release
    file mkdir $::home/module-debug/$modules
    catch {file link $::home/module-debug/$modules/kernel /usr/lib/debug/$modules/kernel}
    return $::home/module-debug
}

# Roughly how many times as long things take in this kernel as in a stock one.
proc slowdown {release} {
    return [expr {[kernel_has $release CONFIG_KASAN] ? 5 : 1}]
}

proc needs_of {case} {
    return [regexp -all -inline {[^\s,]+} [join [dict get $case needs]]]
}

proc unknown_needs {case} {
    return [lsearch -all -inline -not -regexp [needs_of $case] \
                {^!?(CONFIG_|debuginfo$|optimiser$|native$|fleet$|module-types$|kernel:.|all$|torture$|sanitizers$|program:.)}]
}

proc unmet_needs {case release} {
    return [lmap need [needs_of [for_machine $case [machine_of $release]]] {
        if {[kernel_has $release $need]} continue else {set need}
    }]
}

proc fixture_built {name status printed} {
    if {$status} {
        fail "building $name"
        show "make said:" [lines_of $printed]
    }
}

proc make_fixture {name release folder makefile args} {
    file mkdir $folder
    pool::add [list env PATH=[tools_of $release]$::env(PATH) MACHINE=[machine_of $release] \
                   make -s -k -C $folder -f $makefile TESTSUITE=$::srcdir {*}$args] \
        [list fixture_built $name]
}

# Queues the builds.  The kernel modules are slow, so they wait for a case that names $MODULES.
proc add_fixtures {cases releases} {
    foreach case $cases {
        foreach {release -} [runs_of $case $releases] {
            set home [home_of $release]
            set area [dict get $case area]
            if {[incr queued($home)] == 1} {
                make_fixture programs $release $home/bin $::srcdir/lib/programs.mk
            }
            if {[incr queued($home/$area)] == 1 && [file exists $::areas/$area/fixtures.mk]} {
                make_fixture "the fixtures of $area" $release $home/fixtures/$area \
                    $::areas/$area/fixtures.mk VPATH=$::areas/$area
            }
            if {[regexp {\$\{?MODULES} $case] && [incr queued($release)] == 1} {
                make_fixture "the modules for $release" $release $::home/modules/$release \
                    $::srcdir/lib/modules.mk RELEASE=$release
            }
        }
    }
}
