# Kernels of another processor than this machine's.  Their guests see a sysroot, and programs that
# were built with cross-tool.

set sysroot $env(SPILE_TEST_SYSROOT)
set releases $env(SPILE_TEST_RELEASES)
set cross_tools {cc gcc g++ clang musl-gcc go ld nm objcopy objdump strip}

# As uname -m gives it.
proc machine_of {release} {
    if {[kernel_has $release CONFIG_ARM64]} {
        return aarch64
    }
    return [expr {[kernel_has $release CONFIG_X86_64] ? "x86_64" : $::tcl_platform(machine)}]
}

proc is_foreign {release} {
    return [expr {[machine_of $release] ne $::tcl_platform(machine)}]
}

# The folder that has supervise, the programs and the fixtures for that kernel's guests.
proc home_of {release} {
    if {![is_foreign $release]} {
        return $::home
    }
    return $::build/[string map {aarch64 arm64} [machine_of $release]]/testsuite
}

# What goes before $PATH, for a step or a build: nothing, or a folder and a colon.
proc tools_of {release} {
    if {![is_foreign $release]} {
        return ""
    }
    set triplet [machine_of $release]-linux-gnu
    set folder [home_of $release]/$triplet
    if {![file exists $folder]} {
        file mkdir $folder
        set compilers [glob -tails -directory /usr/bin $triplet-gcc $triplet-gcc-\[0-9\]*]
        foreach name [list {*}$::cross_tools $triplet-ld {*}$compilers] {
            file link -symbolic $folder/$name $::srcdir/lib/cross-tool
        }
    }
    return $folder:
}

proc sysroot_of {release} {
    return [expr {[is_foreign $release] ? $::sysroot : ""}]
}

# The kernels under test that have its processor and its back ends.
proc releases_like {release} {
    return [lmap other $::releases {
        if {[machine_of $other] ne [machine_of $release] ||
            [kernel_has $other kernel:bpf_loop] != [kernel_has $release kernel:bpf_loop]} continue
        set other
    }]
}
