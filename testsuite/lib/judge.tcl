# Compares what a case did with what it expects, and reports it.

# What supervise left of a step.
proc read_outcome {step} {
    foreach part {out err status faults seconds} {
        dict set outcome $part [read_bytes $step.$part]
    }
    return $outcome
}

proc line_fits {directive wanted line} {
    if {$directive eq "expect"} {
        return [string equal $wanted $line]
    }
    # Tcl spells a word's edge \y.
    return [regexp -- [string map {\\\\ \\\\ \\b \\y} $wanted] $line]
}

proc judge_stdout {expected text} {
    set lines [lines_of $text]
    set number 0
    foreach {directive wanted} $expected {
        set line [lindex $lines $number]
        if {[incr number] > [llength $lines]} {
            return "stdout ends before line $number: $wanted"
        }
        if {[catch {line_fits $directive $wanted $line} fits]} {
            return "$wanted: $fits"
        }
        if {!$fits} {
            return "stdout differs at line $number\n  expected: $wanted\n  got:      $line"
        }
    }
    if {$number > 0 && [llength $lines] > $number} {
        return "stdout goes on after line $number: [lindex $lines $number]"
    }
}

# The list of what is wrong with an outcome.
proc judge {case outcome} {
    set problems [lines_of [dict get $outcome faults]]
    set status [value_of $case expect-status [has $case expect-error]]
    if {[dict get $outcome status] ne $status} {
        lappend problems "the status is [dict get $outcome status], not $status"
    }
    foreach text [concat [dict get $case expect-error] [dict get $case expect-stderr]] {
        if {[string first $text [dict get $outcome err]] < 0} {
            lappend problems "stderr lacks: $text"
        }
    }
    set difference [judge_stdout [dict get $case stdout] [dict get $outcome out]]
    if {$difference ne ""} {
        lappend problems $difference
    }
    return $problems
}

proc show {title lines} {
    set most 60
    if {[llength $lines] > $most} {
        set lines [concat [lrange $lines 0 $most-1] [list "... of [llength $lines] lines"]]
    }
    if {[llength $lines]} {
        set text "  $title\n    [string map {\n "\n    "} [join $lines \n]]\n"
        send_user -- [encoding convertfrom [string range $text 0 20000]]
    }
}

proc title_of {case} {
    set how [expr {[dict get $case runtime] eq "bpf" ? " as BPF" : ""}]
    return "[dict get $case name] on [dict get $case release]$how"
}

# A guest that stap had to boot again is no fault of the case, but whoever runs the suite is told.
proc without_reboots {case text} {
    set warning {^stap: warning: booting the guest again: .*\n}
    show "the guest of [title_of $case]:" \
        [lmap line [regexp -all -inline -line $warning $text] {string trim $line}]
    return [regsub -all -line $warning $text ""]
}

# A run that can be resumed lists the cases that have passed.
set passed_file $env(SPILE_TEST_PASSED)
set passed_titles [lines_of [read_bytes $passed_file]]

proc passed_before {case} {
    return [expr {[title_of $case] in $::passed_titles}]
}

proc note_pass {case} {
    if {$::passed_file ne ""} {
        set channel [open $::passed_file ab]
        puts $channel [title_of $case]
        close $channel
    }
}

proc report {case problems {outcome {out "" err ""}}} {
    if {![llength $problems]} {
        pass [title_of $case]
        note_pass $case
        file delete -force [dict get $case folder]
        return
    }
    fail [title_of $case]
    show "[dict get $case place], run in [shell_path [dict get $case folder]]:" $problems
    show "expected stdout:" [lmap {directive text} [dict get $case stdout] {set text}]
    show "stdout:" [lines_of [dict get $outcome out]]
    show "stderr:" [lines_of [dict get $outcome err]]
}
