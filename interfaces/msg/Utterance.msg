# When a sentence was said. Published just before the same text goes to `query`, so that the grounder takes the
# gesture that was held at the time. It asks nothing by itself.
string sentence
builtin_interfaces/Time start
builtin_interfaces/Time end
