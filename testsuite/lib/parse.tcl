# Reads .cases files.  A case is a dict: name, area, place, script, problems, stdout (pairs of a
# directive and its text), and for each other directive the list of its values.

set directives {
    args stop-after command run host expect expect-match expect-error expect-stderr expect-status
    needs timeout vm short-set env example record prepare module-only bpf-only
}
set file_directives {needs timeout vm short-set env module-only bpf-only}

# The directive's name and value, or nothing if the line is not in that form.
proc split_directive {line} {
    if {[regexp {^// ([a-z][a-z-]*)(@x86_64|@aarch64)?:(?: (.*))?$} $line -> name machine value]} {
        return [list $name [expr {$machine eq "" ? "" : "$machine\0"}]$value]
    }
}

proc add_directive {case_name line} {
    upvar $case_name case
    lassign [split_directive $line] name value
    if {$name in {expect expect-match}} {
        dict lappend case stdout $name $value
    } elseif {$name in $::directives} {
        dict lappend case $name $value
    } elseif {$name ne ""} {
        dict lappend case problems "there is no directive '$name'"
    }
}

# Leaves out the directives that are marked for another machine.
proc for_machine {case machine} {
    foreach directive [list stdout {*}$::directives] {
        set kept {}
        foreach value [dict get $case $directive] {
            if {![regexp {^@(\w+)\0(.*)} $value -> its value] || $its eq $machine} {
                lappend kept $value
            } elseif {$directive eq "stdout"} {
                set kept [lreplace $kept end end]
            }
        }
        dict set case $directive $kept
    }
    return $case
}

proc has {case directive} {
    return [expr {[llength [dict get $case $directive]] > 0}]
}

# The last value given, so that a case overrides its file.
proc value_of {case directive {default ""}} {
    if {[has $case $directive]} {
        return [lindex [dict get $case $directive] end]
    }
    return $default
}

proc check_case {case_name} {
    upvar $case_name case
    set ways [lmap way {stop-after command run host} {
        if {[has $case $way]} {set way} else continue
    }]
    if {[llength $ways] > 1} {
        dict lappend case problems "[join $ways { and }] exclude each other"
    }
    foreach directive {module-only bpf-only} {
        if {[has $case $directive] && [value_of $case $directive] eq ""} {
            dict lappend case problems "$directive takes the reason"
        }
    }
    foreach directive {stop-after timeout expect-status} {
        if {![string is integer -strict [value_of $case $directive 0]]} {
            dict lappend case problems "$directive takes a number"
        }
    }
}

# A comment among the directives is skipped; one that follows the last is part of the script.
proc parse_case {case lines} {
    set start 0
    for {set i 0} {[string match //* [lindex $lines $i]]} {incr i} {
        if {[llength [split_directive [lindex $lines $i]]]} {
            add_directive case [lindex $lines $i]
            set start [expr {$i + 1}]
        }
    }
    set script [string trimright [join [lrange $lines $start end] "\n"] "\n"]
    if {[has $case example]} {
        set script [read_bytes $::srcdir/../examples/[value_of $case example].stp]
    }
    dict set case script [expr {$script eq "" ? "" : "$script\n"}]
    check_case case
    return $case
}

proc parse_file {topic} {
    set lines [split [read_bytes $::areas/$topic.cases] "\n"]
    set starts [lsearch -all -glob $lines "=== *"]
    set defaults [dict create area [file dirname $topic] problems {} stdout {}]
    foreach directive $::directives {
        dict set defaults $directive {}
    }
    foreach line [lrange $lines 0 [lindex [concat $starts 0] 0]-1] {
        if {[lindex [split_directive $line] 0] in $::file_directives} {
            add_directive defaults $line
        } elseif {[lindex [split_directive "// $line"] 0] in $::directives} {
            dict lappend defaults problems "the line '$line' needs // before it"
        }
    }
    set cases {}
    foreach start $starts end [lrange $starts 1 end] {
        set name [string trim [string range [lindex $lines $start] 4 end]]
        set case [dict replace $defaults name $topic:$name \
                      place testsuite/$topic.cases:[expr {$start + 1}]]
        if {[incr seen($name)] > 1} {
            dict lappend case problems "an earlier case has the same name"
        }
        set last [expr {$end eq "" ? "end" : $end - 1}]
        lappend cases [parse_case $case [lrange $lines $start+1 $last]]
    }
    return $cases
}

# A choice is AREA, AREA/TOPIC or AREA/TOPIC:CASE, and each part may be a glob.
proc choose_cases {choice} {
    regexp {^(?:testsuite/)?([^:]*)(?::(.*))?$} $choice -> topics names
    regsub {(\.cases|/)$} $topics "" topics
    if {![string match */* $topics]} {
        append topics /*
    }
    set chosen {}
    foreach path [lsort [glob -nocomplain -tails -directory $::areas $topics.cases]] {
        foreach case [parse_file [file rootname $path]] {
            if {$names eq "" || [string match *:$names [dict get $case name]]} {
                lappend chosen $case
            }
        }
    }
    if {![llength $chosen]} {
        fail "$choice: there is no such case"
    }
    return $chosen
}
