# The closing step of a guest whose kernel checks itself: see check-kernel.

# The step, in the form of a case; or nothing for a kernel with no such checks.
proc closing_for {release} {
    if {![kernel_has $release CONFIG_DEBUG_KMEMLEAK] && ![kernel_has $release CONFIG_LOCKDEP]} {
        return {}
    }
    set closing [dict create number closing[incr ::closings] release $release \
                     runtime kernel timeout 60]
    write_bytes [step_of $closing guest] \
        "#!/bin/sh\nexec [shell_path $::srcdir/lib/check-kernel]\n" 0755
    return [list $closing]
}

# The number of the case that was running at that time, by the guest's jiffies; "" before the first.
proc case_at {cases jiffies} {
    set config [kernel_config [dict get [lindex $cases 0] release]]
    scan [lsearch -inline -glob $config CONFIG_HZ=*] CONFIG_HZ=%d hz
    set found ""
    foreach case $cases {
        set started [read_bytes [step_of $case guest].started]
        if {$started ne "" && $started <= $jiffies * 100 / $hz} {
            set found [dict get $case number]
        }
    }
    return $found
}

# What the closing step has against the cases: a dict from a case's number to its faults.
proc closing_faults {outcome cases} {
    set faults {}
    set text [dict get $outcome out]
    foreach {leak jiffies} [regexp -all -inline \
                                {unreferenced [^\n]*\n[^\n]* jiffies (\d+)[^\n]*\n(?: [^\n]*\n)*} $text] {
        set number [case_at $cases $jiffies]
        if {$number eq ""} {
            send_log "The kernel leaked this as it booted:\n$leak"
        } elseif {[incr leaks($number)] <= 3} {
            dict append faults $number "the kernel leaked memory:\n$leak"
        }
    }
    set doubts [dict get $outcome faults]
    if {[dict get $outcome status] ne "0"} {
        append doubts "its kernel could not be searched for leaks: [dict get $outcome err]\n"
    }
    # A report turns lockdep off, and ends the guest, so the cases before it were watched.
    set reported [lmap case $cases {read_bytes [step_of $case guest].faults}]
    if {[string match "lockdep is off*" $text] && ![string match "*logged a fault*" $reported]} {
        append doubts "lockdep was off by the end of its guest\n"
    }
    foreach case $cases {
        dict append faults [dict get $case number] $doubts
    }
    return $faults
}
