# A plain awk equivalent of bmes-tag | hmm-count. It requires an awk with UTF-8 support.
{
    tag1 = char1 = char2 = ""; tag2 = "^"
    for (i = 1; i <= NF; i++) {
        n = split($i, chars, "")
        for (j = 1; j <= n; j++) {
            tag = n == 1 ? "S" : j == 1 ? "B" : j == n ? "E" : "M"
            if (char2 != "") counts[tag1 tag2 tag "\t" char1 char2 chars[j]]++
            tag1 = tag2; tag2 = tag; char1 = char2; char2 = chars[j]
        }
    }
    if (NF) counts[tag1 tag2 "$\t" char1 char2]++
}
END { for (key in counts) print key "\t" counts[key] }
