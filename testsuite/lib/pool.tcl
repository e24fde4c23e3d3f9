# Runs commands a few at a time.

namespace eval pool {
    variable waiting {}
    variable running 0

    # When the command ends, `done` is called with its status and all that it printed.  While it
    # runs, `watch` is called every second with its process id.
    proc add {command done {watch ""}} {
        variable waiting
        lappend waiting [list $command $done $watch]
    }

    # Returns when every command has ended, those added on the way included.
    proc drain {width} {
        variable waiting
        variable running
        variable ended
        while {[llength $waiting] || $running} {
            while {[llength $waiting] && $running < $width} {
                set waiting [lassign $waiting job]
                start {*}$job
            }
            set ended {}
            vwait pool::ended
            foreach call $ended {
                uplevel #0 $call
            }
        }
    }

    proc start {command done watch} {
        variable running
        variable printed
        set channel [open |[list {*}$command < /dev/null 2>@1] rb]
        incr running
        set printed($channel) ""
        fconfigure $channel -blocking 0
        fileevent $channel readable [list pool::collect $channel $done]
        tick $channel $watch
    }

    proc tick {channel watch} {
        variable timer
        set timer($channel) [after 1000 [list pool::tick $channel $watch]]
        if {$watch ne ""} {
            {*}$watch [pid $channel]
        }
    }

    proc collect {channel done} {
        variable running
        variable printed
        variable timer
        variable ended
        append printed($channel) [read $channel]
        if {[eof $channel]} {
            after cancel $timer($channel)
            fconfigure $channel -blocking 1
            set status [catch {close $channel}]
            incr running -1
            lappend ended [list {*}$done $status $printed($channel)]
        }
    }
}
