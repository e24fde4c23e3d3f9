# Files as bytes, and words for the shell.

# A file that does not exist reads as empty.
proc read_bytes {path} {
    if {![file exists $path]} {
        return ""
    }
    set channel [open $path rb]
    set bytes [read $channel]
    close $channel
    return $bytes
}

proc write_bytes {path bytes {mode 0644}} {
    file mkdir [file dirname $path]
    set channel [open $path wb $mode]
    puts -nonewline $channel $bytes
    close $channel
}

proc shell_quote {word} {
    return "'[string map {' '\\''} $word]'"
}

# A path as the bytes that name it, for a script that write_bytes will store.
proc shell_path {path} {
    return [shell_quote [encoding convertto $path]]
}

proc lines_of {text} {
    if {$text eq "\n"} {
        return {{}}
    }
    return [split [regsub {\n\Z} $text ""] "\n"]
}
