# The grammar's wording. "{a|b}" chooses, "@name" inserts a phrase from `parts`, and "$name" is filled in:
# $a and $b other objects, $n and $ns the noun, $k how many there are, $s a side, $c a colour, $nth an ordinal.
# A line that starts with "~" is held out of training, to measure on wording that the model has never met.
#
# A clause is worded as `adj` (the ADJ chair), `is` (the chair is IS) or `has` (the chair has HAS).
# `lead` sets the viewpoint, before or after the rest.

parts:
  just: ["{||||||directly |just |right |immediately }"]
  sitting: ["{||||||||sitting |located |standing |placed |positioned |lying |resting |set }"]
  closest: ["{closest to|closest to|nearest|nearest to|closer to|nearer to|nearer|most close to|the closest to|closest}"]
  farthest: ["{farthest|furthest|farthest|furthest|farther|further|the farthest|the furthest}{| away} from", "most distant from"]
  near: ["{next to|next to|next to|near|near|beside|by|close to|right next to|adjacent to|alongside|right by|near to|to the side of|touching|up against}", "~{neighbouring|in the vicinity of|a short way from}"]
  me: ["{me|me|you|us|the camera|the robot|where i am|where you are}"]
  my: ["{the|the|the|the|the|your|your|my}"]
  side: ["{$s|$s|$s|$s|$s side|$s hand side|$s-hand side}"]
  facing: ["{facing|facing|facing|when facing|if facing|looking at|when looking at|if you face|if you are facing|as you face|while facing|when you look at|if you're looking at|staring at|looking toward|face|look at|when you are facing|as you look at|standing in front of|stand facing|turn towards}", "~{with your eyes on|oriented towards}"]
  wall: ["{the|the|a} wall"]
  room: ["{room|room|room|scene|space}"]
  filler: ["{um|uh|okay|ok|so|hey|hey robot|robot|well|alright|hmm|excuse me|hi|now|and|oh|yeah|hello|er|right|sorry}{,|,|}"]
  reason: ["{i am|i'm} {thirsty|hungry|cold|tired|cleaning up|in a hurry|cooking|bored}{,|.| so}", "{i want to|i need to|time to|i have to} {read|write|eat|drink something|sit down|fix this|tidy up|work}{,|.|, so}", "{when you have a moment|before you go|while you are there|one more thing|if you don't mind}{,|}"]
  please: ["{please|thanks|thank you|for me|for me please|will you|if you can|now|would you|over there|there}"]
  could: ["{can you|could you|would you|will you|can you please|could you please|please|please|i need you to|i want you to|i'd like you to|go and|just|try to|robot,}"]
  fetch: ["{get|grab|bring|fetch|pass|hand|give|show|find}{| me| me}", "{pick up|take|lift|hold|point to|point at|go to|look at|touch|move|open|clean|push|locate|find|reach for|head to|drive to|walk over to|check|inspect|remove|throw away|wipe|empty|fill|close|turn on|turn off|bring over|hand over|go get|look for|navigate to|come to|use|grasp}", "~{retrieve|snatch|approach|collect}"]
  choose: ["{choose|select|pick|find|look for|you want|it is|it's|it is|this is|you are looking for|i want|please select|we want|go with|the correct one is|the target is|the answer is|its}"]
  it: ["{it is|it is|it is|it's|it's|its|the $n is|this $n is|this one is|the one you want is|the correct one is|the correct $n is|the $n you are looking for is|you will find it|it should be|it can be found|it sits}"]
  that: ["{||||||that is |that is |which is |that's }"]
  aside_adj: ["{plastic|metal|wooden|glass|old|new|nice|dirty|clean|empty|full|open|closed|shiny|soft|leather|fabric|padded|plain|striped|patterned|heavy|fancy|modern|cardboard|ceramic|steel|folded|single|colorful|printed|cute|little|regular|other|messy|comfy|spare|favourite}"]
  aside_is: ["{made of {wood|metal|plastic|fabric|glass}|{slightly |partly |}{open|closed|pulled out|pushed in|turned|hidden|visible}|in good condition|hard to see|in the @room|facing {left|right|forward|away|the other way|north|south|east|west}|used for {storage|sitting|work}|easy to find|{rectangular|square|round} in shape|very {clean|plain|messy}}"]
  aside_has: ["{arms|no arms|wheels|four legs|a handle|handles|a lid|a label|a logo|writing on it|a pattern|drawers|{two|three|four} {shelves|doors|drawers|cushions}|a {high|low|curved} back|a {silver|metal|dark|wooden} {knob|frame|top|base|handle}|stripes|a cap|a sticker}"]

sentences:
  # $x is the whole noun phrase, article included.
  plain: ["$x", "$x", "$x", "$x", "@choose $x", "@choose $x", "@choose $x", "$x is {the one|the correct one|the one you want|what you are looking for|correct|the target}", "{the object|the item|what i want|the one i mean} is $x", "~{i am referring to|kindly identify} $x"]
  order: ["@fetch $x", "@fetch $x", "@fetch $x", "@could @fetch $x", "@could @fetch $x", "@fetch $x{,|} @please", "@could @fetch $x{,|} @please", "{i want|i need|i'd like|i would like|can i have|could i have|may i have|let me have|i'll take|i'm looking for|i am after|i mean|how about|what about|let's go with|can i get} $x{||, please| please}", "{where is|where's|which is|which one is|do you see|can you see|can you find|have you seen|is there|what is|where can i find|do you know where i left} $x", "$x{,|} please", "{pick|lift} $x up", "{bring|hand|pass|give} $x {to me|over|here}", "{put|throw|take} $x away", "@fetch $x {and bring it {here|to me}|so i can use it|because i need it|and hold it|and wait}", "~{would you mind getting|any chance of|i could do with} $x"]
  move: ["{|@could }{put|put|place|move|set|drop|leave|pour|stack|throw|slide|hang} $x {on|onto|in|into|next to|beside|under|on top of|near|by} $a", "{|@could }{bring|take|carry|move} $x {over |}to $a", "{pick up|take|grab} $x and {put|place|set} it {on|in|next to} $a"]
  what: ["{what is|what's|what is that|what do you see|tell me what is|@fetch what is|@fetch whatever is|whatever is} $p"]
  which: ["{which|what} $n is $p", "{which|what} of the $ns is $p", "{tell me|show me} which $n is $p"]
  # $y is the noun phrase with its adjectives only, and $p is one predicate.
  subject: ["$y is $p", "$y is $p", "$y {you want|you are looking for|we need|in question|to choose|i mean} is $p", "$p{,|} {is|there is|you will find|you'll see|sits} $y{||. choose it|. that is the one}"]
  introduce: ["{this is|this is|there is|there is|it is|it's|the object is|i see|find|look for} $y", "$y"]
  more_is: ["@it $p"]
  more_has: ["{it has|it has|there is|the $n has|this one has|it's got|you can see} $p"]
  among: ["{of|out of|between|from|among} the {$k |$k |}$g,", "there are {$k|$k|several|some|a few} $g{.|.|,}", "{find|look at|look for|locate|you will see} the {$k |}$g{.|,| and}", "where there are $k $g,", "in the {group|row|set} of {$k |}$g,"]
  partitive: ["the $adj {|one }of the {$k |$k |}$g"]
  first_anchor: ["{find|look for|locate|look at|go to|start at|there is|first find|you will see|notice} $a{.|.|, then| and}"]
  all: ["{|@fetch }{all|all the|both|all of the|the|every one of the} $g"]
  pointed: ["{that|this}{| one| one| one| thing| object}{||| there| over there| here| right there}", "the {one|thing|object} {i am|i'm} {pointing|looking} at", "{it|the one over there}"]
  chatter: ["{hello|hi|hey|good morning|good night|goodbye|bye|thanks|thank you|thank you very much|okay|ok|yes|yeah|no|nope|hmm|um|uh|wow|oops|sorry|great|nice|never mind|stop|wait|cancel|help|testing|one two three|please}{|| robot| there| again| everyone}", "{how are you|what time is it|what day is it|what's the weather like|who are you|what is your name|are you listening|can you hear me|what can you do|tell me a joke|sing a song|how old are you|what's going on|where are we|why not|what do you think}{|| today| now| then}", "{i|we|they|he|she} {think|said|guess|hope|know|heard} {it will rain|so|we should leave|that is fine|it's late|you are right|the meeting is at noon|nothing|it was a good day}", "{i am|i'm|we are|it is|it's|that's|that is} {tired|hungry|late|cold|fine|done|busy|funny|good|raining|not sure|a nice day|all for now}", "{let's|we should|time to} {go|eat|leave|start|talk later|take a break}", "{turn|go|move} {around|forward|back|left|right|faster|away}", "{see you|talk to you} {later|tomorrow|soon}", "~{lovely weather isn't it|long time no see|what a surprise|my goodness}"]

clauses:
  colour: {adj: ["$c", "$c", "$c", "$c", "$c", "$c", "$c colored", "mostly $c"], is: ["$c", "$c in color", "colored $c"], has: ["{a|the} $c {lid|cap|label|handle|cover|top|front|wrapper|seat|frame}"]}
  dark: {adj: ["{dark|darker|darkest|dark colored|darker colored}"], is: ["{dark|darker|the darkest|darker in color}"]}
  light: {adj: ["{lighter|lightest|light colored|lighter colored|brighter|brightest|pale}"], is: ["{lighter|the lightest|light in color|a lighter color}"]}
  aside: {adj: ["@aside_adj"], is: ["@aside_is"], has: ["@aside_has"]}
  square: {adj: ["{square|round|circular|squarish}"], is: ["{square|round|square shaped|a circle}"]}
  oblong: {adj: ["{rectangular|long|rectangle|oblong|oval|long rectangular}"], is: ["{rectangular|a rectangle|long and narrow}"]}
  upright: {adj: ["{upright|standing|vertical}"], is: ["{standing|standing up|upright|standing upright|standing on end}"]}
  lying: {adj: ["{flat|lying|horizontal}"], is: ["{lying down|lying flat|lying on its side|on its side|laying down|flat|knocked over}"]}
  large: {adj: ["{large|big|large|huge}"]}
  small: {adj: ["{small|little|small|tiny}"]}

  volume most: {adj: ["{biggest|largest|big|large|bigger|larger}", "~bulkiest"], is: ["{the biggest|the largest|bigger|larger|big|larger than the {others|other one}|the larger one}"]}
  volume least: {adj: ["{smallest|smallest|small|small|smaller|smaller|little|tiny}", "~tiniest"], is: ["{the smallest|smaller|small|smaller than the {others|other one}|the smaller one}"]}
  volume nth most: {adj: ["$nth {biggest|largest}"]}
  volume nth least: {adj: ["$nth smallest"]}
  volume middle: {adj: ["{medium|medium sized|mid-sized|middle sized}"], is: ["{medium in size|neither the biggest nor the smallest}"]}
  height most: {adj: ["{tallest|tall|taller}"], is: ["{the tallest|taller|tall|taller than the {others|other one}}"]}
  height least: {adj: ["{shortest|short|shorter|flattest|flatter|low}"], is: ["{the shortest|shorter|short}"]}
  height nth most: {adj: ["$nth tallest"]}
  length most: {adj: ["{longest|long|longer|widest|wide|wider}"], is: ["{the longest|longer|wider|the widest}"]}
  length least: {adj: ["{narrowest|narrow|narrower|thin|thinner|skinny|skinnier|slim|shorter}"], is: ["{narrower|thinner|the narrowest}"]}
  level most: {adj: ["{top|top|upper|upper|highest|higher|topmost|uppermost|high}"], is: ["{on top|at the top|on the top|higher|higher up|the highest|up high|highest up|closest to the ceiling|above the {other|others|other one}|highest off the ground|on the top shelf}"]}
  level least: {adj: ["{bottom|bottom|lower|lower|lowest|bottommost}"], is: ["{on the bottom|at the bottom|lower|lower down|the lowest|closest to the {floor|ground}|underneath|below the {other|others|other one}|on the bottom shelf}"]}
  level nth most: {adj: ["$nth highest"], is: ["$nth from the top"]}
  level nth least: {adj: ["$nth lowest"], is: ["$nth from the {bottom|floor}"]}
  level middle: {adj: ["middle"], is: ["{in the middle|on the middle shelf}"]}

  side end: {adj: ["{$s|$s|$smost|$smost|$s-most|$s most|far $s|$s-hand|$s hand}"], is: ["on @my @side", "on @my @side", "on @my @side", "to @my $s", "{on|to|at} @my far $s", "{farthest|furthest|most|all the way|more|further} {to|on} @my $s", "{farthest|furthest|far} $s", "{at|on} the $s end", "{first from|last on} the $s", "{on|to} the $s of the {other|others|other one}", "~{over towards|at the extreme} $s"]}
  side nth: {is: ["{|the }$nth {|one }from {the|the|your|my} $s", "{|the }$nth {on|to} the $s", "$nth {counting|starting} from the $s"], adj: ["$nth $smost"], split: ["from {the|the|your|my} $s"]}
  side middle: {adj: ["{middle|middle|center|central|centre}"], is: ["in the {middle|middle|center|centre}", "{|in }between the {other two|others|two others}", "in the middle of the {row|others|other two|group}"]}
  side half: {is: ["on @my @side", "on the $s side of the {table|room|desk}", "to @my $s", "{over|off} to @my $s"]}
  table corner: {adj: ["$d $s", "$d $s corner"], is: ["{in|at} the $d $s{| corner| corner of the table}", "{at|in} the $d on the $s", "on the $s {at|in} the $d"]}
  range least: {adj: ["{closest|nearest|closer|nearer|front|frontmost|near|first}"], is: ["@closest @me", "@closest @me", "{in front|in the front|at the front|up front|closest|nearest|in the foreground|right in front of {me|you}}"]}
  range most: {adj: ["{farthest|furthest|farther|further|far|back|rear|most distant|last}"], is: ["@farthest @me", "@farthest @me", "{in the back|at the back|in back|at the rear|{farthest|furthest|further} {away|back}|in the background|at the far end|behind the {others|other one}|behind}"]}
  range nth least: {adj: ["$nth {closest|nearest}"], is: ["{|the }$nth from the front", "$nth {closest|nearest} to @me"], split: ["from {the front|me|you}"]}
  range nth most: {adj: ["$nth {farthest|furthest}"], is: ["{|the }$nth from the back"], split: ["from the back"]}
  range middle: {adj: ["middle"], is: ["in the middle"]}
  distance least: {is: ["@closest $a", "@closest $a", "@closest $a", "@closest $a", "@near $a", "@near $a", "{on the side|at the end|on the wall|in the corner} {with|by|near|closest to} $a", "{on the same side as|towards|toward} $a", "~at the shortest distance from $a"], split_adj: ["{closest|nearest|closer}"], split: ["to $a"]}
  distance most: {is: ["@farthest $a", "@farthest $a", "@farthest $a", "{far from|far away from|away from|not near|not close to} $a", "{on the opposite side of the room from|at the other end from|on the opposite side from|on the side away from} $a", "~at the greatest distance from $a"], split_adj: ["{farthest|furthest}"], split: ["from $a"]}
  distance nth least: {is: ["{|the }$nth {closest|nearest} to $a", "{|the }$nth {|one |away }from $a"], split: ["from $a"]}
  distance nth most: {is: ["{|the }$nth {farthest|furthest} from $a"]}
  company least: {adj: ["{lone|single|solitary|isolated|separate}"], is: ["{by itself|all by itself|alone|on its own|standing alone}", "{away|apart|separate|farthest|furthest} from the {others|other $ns|rest|other ones}", "not {next to|near|with|beside} {another $n|the other $ns|any other $n}"]}
  centre least: {adj: ["{center|central}"], is: ["{in|in|in|near|closest to|towards|at} the {middle|center|centre} of the $place"]}
  corner least: {adj: ["corner"], is: ["{in|in|in|in|closest to|near|nearest|by|at|tucked in} the corner{||| of the $place}", "in a corner"]}
  load most: {has: ["{the most|more|lots of|a lot of} {things|stuff|items|objects} on it"], adj: ["{cluttered|messy|messier|fuller}"]}
  seats most: {has: ["{the most|more} chairs{| around it| at it}"]}
  seats least: {has: ["{the fewest|fewer|the least|less} chairs{| around it| at it}"]}

  next to: {is: ["@sitting@near $a"], has: ["$a {next to|beside|near|by|close to|right next to} it"]}
  at: {is: ["@sitting{at|at|by|pulled up to|pushed in to|around|tucked under} $a"]}
  "on": {is: ["@sitting{on|on|on|on|on top of|on top of|atop} $a", "~{perched on|upon} $a", "supported by $a"]}
  holding: {has: ["$a {on it|on it|on top|on top of it|sitting on it}", "$a"], is: ["{under|holding|supporting|underneath|beneath} $a"]}
  inside: {is: ["@sitting{in|in|inside|inside of|within} $a"]}
  containing: {has: ["$a {in it|inside|inside it}"], is: ["{holding|containing} $a"]}
  above: {is: ["@just{above|above|over|hanging above|hanging over|mounted above|up above} $a"], has: ["$a {under|below|beneath|underneath} it"]}
  below: {is: ["@sitting@just{under|under|below|beneath|underneath} $a"], has: ["$a {above|over|hanging above} it"]}
  beside side: {is: ["@sitting@just{to the $s of|to the $s of|on the $s of|$s of|on the $s side of|to the $s side of|on the $s hand side of} $a", "~off the $s flank of $a"], has: ["$a {to its|on its} $o", "$a to the $o of it"]}
  behind: {is: ["@sitting@just{behind|behind|behind|in back of|at the back of|beyond|on the far side of|past} $a"], has: ["$a in front of it"]}
  in front of: {is: ["@sitting@just{in front of|in front of|in front of|before|infront of|at the front of} $a"], has: ["$a behind it"]}
  opposite: {is: ["{|directly }{across from|opposite|opposite of|opposite to|facing|across the room from|on the wall opposite} $a"]}
  same wall: {is: ["{on|along|against} the {same wall as|wall with|same wall with} $a"]}
  between: {is: ["@sitting{between|between|in between|in the middle of|halfway between} $a and $b", "~{sandwiched between|flanked by} $a and $b"], has: ["$a on one side and $b on the other"]}
  between two: {is: ["{between|in between|in the middle of} {the two|two|the} $as"]}
  on floor: {is: ["@sitting{on the floor|on the floor|on the ground|down on the floor}"]}
  off floor: {is: ["{not on the floor|off the ground|off the floor|raised up}"]}
  hung: {is: ["{on|hanging on|mounted on|attached to|hung on|up on} @wall", "hanging{| up}"], adj: ["{hanging|wall mounted}"]}
  against wall: {is: ["@sitting{against|up against|along|next to|by|touching|near|close to} @wall"]}
  bare: {has: ["nothing on {it|top|top of it}", "no {items|objects|things} on it"], adj: ["{empty|bare|clear}"], is: ["{empty|clear}"]}
  paired: {is: ["{next to|beside|near|touching|close to} {another|the other|a second} $n", "{in|part of} {a|the} {group|pair|row}"]}
  seats: {has: ["{|only }$count {around it|at it|by it|next to it|}"]}

  # Viewpoints, for a clause about sides.
  view group: {lead: ["@facing {the $ns|the $ns|the $k $ns|them|the row of $ns|the wall with the $ns|the front of the $ns}", "{when |}standing in the {middle|center} of the room{,|} {facing|looking at} the $ns", "from the {middle|center} of the room"]}
  view own: {lead: ["{from|from where} {my point of view|your point of view|here|i stand|you stand|my side|your perspective}", "as {i|you} see it"]}
  view facing: {lead: ["@facing $a", "@facing $a", "@facing $a", "@facing the wall with $a", "{when |}standing in the {middle|center} of the room {facing|looking at} $a", "with $a {in front of you|ahead|at the back|at the top}"]}
  view from: {lead: ["with your back {to|against|towards} $a", "{if|when} your back is to $a", "{standing|if you stand|when standing|if you are standing|stand} {at|by|next to} $a", "{|looking |as seen }from $a", "with $a behind you", "facing away from $a"]}
  view entering: {lead: ["{when|as|if} you {enter|walk in|come in|walk into the room|enter the room|come through the door|walk in the door}", "{entering|walking into|coming into|upon entering} the room", "{standing in|from} the doorway"]}
  view seated: {lead: ["{if you are|when|if you were|while|} {sitting|seated|lying|laying} {on|in} $a"]}
  view foot: {lead: ["{standing at|from|if you stand at} the {foot|end} of $a"]}
