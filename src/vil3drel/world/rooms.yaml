# What generated rooms hold. An entry is "category, chance of being there, most of them".

rooms:
  bedroom:
    weight: 6
    side_m: [2.8, 5.5]
    holds: bed .9 2, bunk bed .1 1, desk .6 2, dresser .5 2, wardrobe .3 2, chair .3 2, armchair .2 2, shelf .25 2,
      bookshelf .2 1, backpack .35 2, shoes .35 4, laundry basket .25 2, trash can .45 2, suitcase .15 2, picture .4 4,
      mirror .2 2, floor lamp .15 2, mini fridge .15 1, storage bin .15 3, box .2 3, bag .2 3, clothes .25 3,
      closet door .15 2, towel .15 2, fan .1 1, cabinet .15 2, guitar .06 2, poster .1 3, rug .1 1
  living room:
    weight: 5
    side_m: [3.5, 7.5]
    holds: couch .95 3, armchair .55 4, tv stand .4 1, tv .2 1, bookshelf .3 3, table .4 3, end table .3 2,
      ottoman .25 3, floor lamp .3 3, plant .35 3, picture .5 5, cabinet .2 2, chair .3 3, stool .15 3, shelf .2 2,
      piano .08 1, fireplace .08 1, rug .15 1, trash can .25 2, box .15 3, clock .1 1, sideboard .1 1, stairs .06 1,
      dining table .15 1, bench .08 2, column .08 2, person .05 2
  bathroom:
    weight: 3
    side_m: [1.8, 3.5]
    holds: toilet 1 1, bathroom vanity .7 1, sink .3 2, bathtub .5 1, shower .3 1, towel .75 4, trash can .6 2,
      towel bar .3 2, grab bar .25 3, picture .15 2, light switch .15 1, mat .15 2, bathroom scale .1 1, shelf .1 1,
      wall cabinet .15 2, plunger .15 1, bottle .2 3
  restroom:
    weight: 1
    side_m: [2.8, 5]
    holds: bathroom stall .9 3, sink .9 3, urinal .3 3, paper towel dispenser .8 2, soap dispenser .6 3, trash can .8 3,
      grab bar .4 2, hand dryer .2 1, mirror .6 3
  office:
    weight: 5
    side_m: [3, 7]
    holds: desk 1 5, table .3 2, file cabinet .5 4, bookshelf .4 3, cabinet .4 3, whiteboard .55 2, chair .5 4,
      trash can .6 3, recycling bin .3 2, box .45 5, backpack .3 2, couch .15 1, printer .2 2, wall shelf .25 3,
      plant .2 3, picture .3 4, bulletin board .15 2, blackboard .08 1, coat rack .08 1, jacket .15 2, person .05 2
  kitchen:
    weight: 3
    side_m: [2.8, 5.5]
    holds: kitchen cabinet 1 4, counter .5 2, refrigerator .85 2, stove .7 1, dishwasher .3 1, oven .15 2,
      wall cabinet .5 3, trash can .65 3, recycling bin .35 3, dining table .4 1, table .2 2, stool .25 4,
      water cooler .1 1, picture .15 2, shelf .15 2, fire extinguisher .1 1, paper towel dispenser .15 1, towel .2 2
  meeting room:
    weight: 3
    side_m: [4, 8]
    holds: table 1 4, chair .6 6, office chair .3 4, whiteboard .6 3, blackboard .2 2, tv .35 2, trash can .55 3,
      recycling bin .25 2, picture .3 4, cabinet .25 2, projector screen .15 1, clock .15 1, podium .08 1, plant .1 2
  library:
    weight: 2
    side_m: [4, 8]
    holds: bookshelf .9 6, shelf .3 4, table .7 3, armchair .45 4, couch .3 2, bench .15 3, sign .25 3, plant .2 3,
      picture .3 4, column .2 3, trash can .3 2, cart .1 2, coffee table .3 2, stool .15 3, person .1 3
  utility room:
    weight: 2
    side_m: [2.5, 6]
    holds: shelf .6 4, cabinet .5 3, cardboard box .6 6, storage bin .4 4, copier .3 2, counter .3 2, workbench .25 2,
      washing machine .2 3, clothes dryer .2 3, trash can .5 3, recycling bin .4 3, ladder .15 1, bucket .2 3,
      pipe .15 3, cart .15 2, bicycle .12 2, mailbox .1 2, sign .2 3, crate .15 4, bulletin board .2 2

every room: door .92 3, window .62 4, ceiling .4 1, ceiling light .1 3, light switch .06 1

# What comes with an item, by where it goes.
companions:
  bed: {"on": "pillow .85 4, blanket .2 1, clothes .12 2, backpack .06 1, teddy bear .06 2, laptop .05 1",
        beside: nightstand .65 2, above: "picture .25 3, wall lamp .08 2", under: "storage bin .1 2, shoes .08 2"}
  bunk bed: {"on": pillow .7 2}
  nightstand: {"on": "lamp .55 1, telephone .15 1, alarm clock .15 1, book .15 2, tissue box .08 1"}
  end table: {"on": "lamp .45 1, plant .12 1, book .1 1"}
  dresser: {"on": "tv .15 1, lamp .15 1, box .15 2, picture frame .1 2", above: "mirror .15 1, picture .15 2"}
  desk: {"on": "monitor .55 3, keyboard .35 1, laptop .2 1, lamp .2 1, telephone .18 1, books .2 2, mouse .12 1,
           cup .15 2, bottle .15 2, paper .1 2, box .1 1",
         front: "office chair .5 1, chair .4 1", under: "computer tower .25 2, trash can .12 1, file cabinet .1 2",
         above: "wall shelf .12 2, picture .1 2, wall cabinet .06 2"}
  table: {around: "chair .65 8, office chair .15 6, stool .06 4",
          "on": "laptop .08 2, book .1 2, cup .1 2, plant .08 1, lamp .08 1, box .08 2, monitor .06 2, bottle .08 2"}
  dining table: {around: "chair .7 6, dining chair .4 6", "on": "vase .2 1, bowl .2 2, plate .2 4, mug .2 2"}
  workbench: {"on": "toolbox .3 1, drill .3 1, hammer .2 1, box .3 2", front: stool .3 2}
  coffee table: {"on": "book .25 2, remote control .15 2, mug .15 2, plant .1 1"}
  couch: {"on": "pillow .5 4, blanket .1 1, backpack .05 1, jacket .05 1", front: "coffee table .55 1, ottoman .1 2",
          beside: "end table .35 2, floor lamp .1 2, armchair .12 2", above: picture .3 3}
  armchair: {"on": pillow .2 1, beside: end table .12 1, front: ottoman .1 1}
  chair: {"on": "backpack .03 1, jacket .03 1, pillow .02 1"}
  tv stand: {"on": "tv .9 1, speaker .15 2, game console .1 1"}
  bookshelf: {within: "books .65 5, box .12 2, book .15 3", "on": "plant .1 1, box .1 2"}
  shelf: {within: "box .35 4, books .25 3, storage bin .12 2, towel .06 2, bottle .1 3", "on": box .15 2}
  wall shelf: {"on": "books .4 2, box .2 2"}
  cabinet: {"on": "printer .15 1, box .15 2, plant .1 2, microwave .06 1", above: "picture .1 2, wall cabinet .1 1"}
  file cabinet: {"on": "printer .12 1, box .1 1, plant .08 1, books .1 1"}
  mini fridge: {"on": microwave .4 1}
  cardboard box: {"on": cardboard box .25 1}
  box: {"on": box .15 1}
  storage bin: {"on": storage bin .2 1}
  kitchen cabinet: {"on": "sink .25 1, microwave .2 1, coffee maker .18 2, toaster .1 1, kettle .1 1, dish rack .08 1,
                      bottle .15 3, cup .12 3, paper towel roll .1 1", above: "kitchen cabinet .5 1, wall cabinet .15 1"}
  counter: {"on": "sink .35 2, microwave .2 2, coffee maker .2 2, printer .1 2, box .15 2, bowl .1 2",
            above: wall cabinet .4 2, front: stool .15 4}
  stove: {"on": "pot .2 2, kettle .15 1", above: "range hood .5 1, microwave .2 1"}
  refrigerator: {above: kitchen cabinet .2 1}
  toilet: {beside: "toilet paper .8 2, trash can .3 1, toilet brush .1 1", "on": toilet paper .2 2,
           above: "towel .15 2, picture .1 1"}
  bathroom vanity: {"on": "sink .95 2, bottle .25 3, cup .2 2, soap dish .15 2, towel .15 2, tissue box .1 1",
                    above: "mirror .8 1, wall lamp .15 2"}
  sink: {under: trash can .1 1}
  bathtub: {front: shower curtain .7 1, "on": "bottle .25 3, towel .2 1", above: "grab bar .25 2, soap dish .2 2"}
  shower: {front: "shower door .3 1, shower curtain .4 1"}
  bathroom stall: {front: stall door .8 1, under: toilet .85 1}
  window: {front: "curtain .3 2, blinds .08 1", under: "radiator .3 1, windowsill .08 1"}
  windowsill: {"on": plant .4 3}
  door: {at: door frame .35 1}
  whiteboard: {under: "chair .1 2, trash can .06 1"}
  piano: {front: bench .7 1}
