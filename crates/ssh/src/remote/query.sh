# query: runs the text on standard input, once all of it has come.
eval "$(cat)"
