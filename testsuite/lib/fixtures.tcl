# What cases need before they run: a kernel's features, programs and kernel modules.

proc kernel_config {release} {
    if {![info exists ::config($release)]} {
        set ::config($release) [split [read_bytes /lib/modules/$release/build/.config] "\n"]
    }
    return $::config($release)
}

proc kernel_has {release need} {
    if {[string match !* $need]} {
        return [expr {![kernel_has $release [string range $need 1 end]]}]
    }
    if {$need eq "optimiser"} {
        return [expr {![info exists ::env(STAP_FLAGS)] || "-u" ni [split $::env(STAP_FLAGS)]}]
    }
    if {$need eq "torture"} {
        return [expr {$::torture ne ""}]
    }
    if {$need eq "sanitizers"} {
        return [info exists ::env(SANITIZERS)]
    }
    if {[regexp {^program:(.+)} $need -> name]} {
        return [expr {[auto_execok $name] ne ""}]
    }
    if {$need eq "debuginfo"} {
        return [expr {[file exists /usr/lib/debug/boot/vmlinux-$release] ||
                      [file exists /lib/modules/$release/build/vmlinux]}]
    }
    set pattern [expr {[string match *=* $need] ? $need : "$need=*"}]
    return [expr {[lsearch -glob [kernel_config $release] $pattern] >= 0}]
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
                {^!?(CONFIG_|debuginfo$|optimiser$|torture$|sanitizers$|program:.)}]
}

proc unmet_needs {case release} {
    return [lmap need [needs_of $case] {
        if {[kernel_has $release $need]} continue else {set need}
    }]
}

proc fixture_built {name status printed} {
    if {$status} {
        fail "building $name"
        show "make said:" [lines_of $printed]
    }
}

proc make_fixture {name folder makefile args} {
    file mkdir $folder
    pool::add [list make -s -k -C $folder -f $makefile TESTSUITE=$::srcdir {*}$args] \
        [list fixture_built $name]
}

# Queues the builds.  The kernel modules are slow, so they wait for a case that names $MODULES.
proc add_fixtures {cases releases} {
    make_fixture programs $::home/bin $::srcdir/lib/programs.mk
    foreach area [lsort -unique [lmap case $cases {dict get $case area}]] {
        if {[file exists $::areas/$area/fixtures.mk]} {
            make_fixture "the fixtures of $area" $::home/fixtures/$area \
                $::areas/$area/fixtures.mk VPATH=$::areas/$area
        }
    }
    if {[regexp {\$\{?MODULES} $cases]} {
        foreach release $releases {
            make_fixture "the modules for $release" $::home/modules/$release \
                $::srcdir/lib/modules.mk RELEASE=$release
        }
    }
}
