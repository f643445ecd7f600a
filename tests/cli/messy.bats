#!/usr/bin/env bats
# Files as spreadsheets, editors and Windows leave them.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

CAPTURE=$FIXTURES/cases/counted-once.txt
PROBE=$FIXTURES/probe-format-1.csv

as_bom() { printf '\xef\xbb\xbf' && cat; }
as_crlf() { sed 's/$/\r/'; }
as_cr() { tr '\n' '\r'; }
as_utf16() { as_crlf | iconv -f UTF-8 -t UTF-16; }
as_utf16_big_endian() { as_bom | iconv -f UTF-8 -t UTF-16BE; }
as_emptied() { head -c 5000 /dev/zero && cat; }
as_gzip() { gzip; }
as_gzip_utf16() { as_utf16 | gzip; }
as_spaced_out() { sed G; }
as_titled() { printf 'Disk figures, exported\n\n' && cat; }
as_unended() { head -c -1; }
TEXT_FORMS=(bom crlf cr utf16 utf16_big_endian emptied gzip gzip_utf16 spaced_out titled unended)

as_tabs() { tr , '\t'; }
as_quoted() { sed 's/,/","/g; s/.*/"&"/'; }
as_semicolons() { as_quoted | sed 's/","/";"/g'; }
as_decimal_commas() { as_semicolons | sed -E 's/"([0-9]+)\.([0-9]+)"/\1,\2/g'; }
as_quoted_commas() { as_quoted | sed -E 's/"([0-9]+)\.([0-9]+)"/"\1,\2"/g'; }
as_grouped() { as_quoted | sed -E 's/"([0-9]{1,3})([0-9]{3}\.[0-9]+)"/"\1,\2"/g'; }
as_reversed() { awk -F, '{ for (i = NF; i > 1; i--) printf "%s,", $i; print $1 }'; }
as_capitals() { sed '1s/.*/\U&/'; }
as_padded() { sed 's/,/ , /g'; }
as_empty_rows() { sed '3i ,,,,'; }
as_summed() { awk -F, '1; NR == 1 { for (i = 2; i < NF; i++) rest = rest "," } END { print "Total," rest }'; }
SHEET_FORMS=(tabs quoted semicolons decimal_commas quoted_commas grouped reversed capitals padded empty_rows summed)

# alike FILE READER FORM...: the reader prints the same for each form of the file.
alike() {
    local form
    "$2" "$1" >clean
    [ -s clean ]
    for form in "${@:3}"; do
        echo "as $form"
        "as_$form" <"$1" >saved
        "$2" saved | diff clean -
    done
}

reported() { "$DMON" report "$1" --json; }
compared() {
    "$DMON" probe seqread ./data --mode warm --block 4k --time 1ms --compare "$1" --csv 2>/dev/null |
        awk -F, 'NR == 1 { split($0, keys) } NR == 2 { for (i in keys) if (keys[i] ~ /^was_/) print keys[i], $i }' | sort
}
first_time() { printf 'time;interval_s;device\n%s;1;sda\n' "$1" | "$DMON" replay - --json "${@:2}" | jq -r .time; }

@test "a log reads the same however it was saved" {
    alike "$LOG" reported "${TEXT_FORMS[@]}" "${SHEET_FORMS[@]}"
}

@test "a capture reads the same however it was saved" {
    alike "$CAPTURE" reported "${TEXT_FORMS[@]}"
}

@test "a probe's CSV reads the same however it was saved" {
    head -c 1M /dev/urandom >data
    sed 's/,direct,/,warm,/' "$PROBE" >old.csv
    alike old.csv compared bom utf16 gzip titled "${SHEET_FORMS[@]}"
    file_has clean '^was_ops_s 15355.444$'
}

@test "no-break spaces leave the processes as they were" {
    as_pasted() { sed 's/ /\xc2\xa0/g'; }
    alike "$LOG" reported pasted
}

@test "removed columns are unknown, and types come from the names" {
    cut -d, -f1-3,15 "$LOG" >few.csv
    sed 's/,loop,/,,/; s/,,,total,/,,,,/' "$LOG" >untyped.csv
    local each
    for each in few.csv untyped.csv; do
        run -0 reported "$each"
        is '.samples == 4 and (.devices | map(.type) == ["loop", "total"] and .[0].reads == 240)'
    done
    is '.devices[0].writes == null' <(reported few.csv)
}

@test "logs joined with cat, in different forms, are one log" {
    make_log 3 'sda reads_s=1.5' >one.csv
    BEGIN=1767322803 make_log 3 'sda reads_s=2.5' >two.csv
    local form
    for form in bom reversed decimal_commas tabs; do
        run -0 reported <(cat one.csv && "as_$form" <two.csv)
        is '.samples == 6 and .gaps == 0 and .devices[0].reads == 12'
    done
    is '.samples == 6' <(reported <(gzip <one.csv && gzip <two.csv))
}

@test "a log joined behind a torn one loses only the torn line" {
    local kept
    for kept in 4 30 60; do
        { cat "$LOG" && tail -n 1 "$LOG" | head -c "$kept" && cat "$LOG"; } >joined.csv
        "$DMON" replay joined.csv --csv 2>errors | cmp - <(cat "$LOG" && tail -n +2 "$LOG")
        file_has errors 'joined.csv:10: a torn line'
    done
}

@test "other spellings of a date" {
    local each
    for each in '2026-02-13 15:04:05' '2026/02/13 15:04:05' '13.02.2026 15:04:05' '13/02/26 15:04:05' \
        '2/13/2026 3:04:05 PM' 'Fri, 13 Feb 2026 15:04:05 GMT' 'February 13, 2026 15:04:05' \
        1770995045 1770995045000 46066,62783565; do
        has "$(first_time "$each")" '^2026-02-13T15:04:05.000\+00:00$'
    done
}

@test "what is truly ambiguous is refused with its line and cause" {
    refused "stdin:2: '03/04/2026 10:00' could have its day or its month first.*--date-order" \
        replay - <<<$'time,device\n03/04/2026 10:00,sda'
    has "$(first_time '03/04/2026 10:00' --date-order dmy)" ^2026-04-03
    has "$(first_time '03/04/2026 10:00' --date-order mdy)" ^2026-03-04
    refused "stdin:2: '1,234' in reads_s: cannot tell" replay - <<<$'time,interval_s,device,reads_s\n1770995045,1,sda,"1,234"'
    refused "stdin:1: the column 'queue' is there twice" replay - <<<'time,device,queue,Queue'
    refused 'stdin:2: a quote is opened' replay - <<<$'time,interval_s,device\n1770995045,1,"sda\n1770995046,1,sda'
}

@test "gzip: from a pipe that trickles, cut off, and damaged" {
    gzip -n <"$LOG" >log.gz
    { head -c 1 log.gz && sleep 0.2 && tail -c +2 log.gz; } | "$DMON" replay - --csv | cmp - "$LOG"
    run -0 "$DMON" report <(head -c -8 log.gz)
    has "$output" 'gzip file is cut off'
    refused 'goes on unpacked' report <(cat log.gz "$LOG")
    refused 'cannot unpack' report <(head -c -8 log.gz && echo 12345678)
}

@test "what passes the limits is refused, even if it never ends" {
    refused 'longer than 1048576 bytes' report /dev/zero
    refused 'neither a log' report <(yes 2>/dev/null)
    refused 'more than 256 columns' report <(echo time,interval_s,device && seq -s, 300)
    refused 'more than 100000 devices' report <(echo time,interval_s,device && seq -f '1770995045,1,d%.0f' inf 2>/dev/null)
    refused 'more than 100000 devices' report <(echo TS 1 && seq -f '8 0 d%.0f 1 1 1 1' inf 2>/dev/null)
}
