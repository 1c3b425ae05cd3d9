# Each row of $yard_verbs is VERB:WORDS:SUMMARY.
set -l names (string split -f1 : $yard_verbs)
complete -c yard -n "not __fish_seen_subcommand_from $names" -s C -x -a '(__fish_complete_directories)'
complete -c yard -n "not __fish_seen_subcommand_from $names" -s w -x
for row in $yard_verbs
    set -l fields (string split -m2 : $row)
    complete -c yard -n "not __fish_seen_subcommand_from $names" -f -a $fields[1] -d $fields[3]
    for word in (string split -- ' ' $fields[2])
        if string match -q -- '--*' $word
            complete -c yard -n "__fish_seen_subcommand_from $fields[1]" -l (string sub -s3 -- $word)
        else
            complete -c yard -n "__fish_seen_subcommand_from $fields[1]" -a $word
        end
    end
end
