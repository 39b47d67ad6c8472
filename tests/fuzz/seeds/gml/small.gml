Creator "x"
graph [
 directed 1 # note
 node [ id 1 label "A&amp;&#233;" graphics [ x 1 ] ]
 node [ id 2 label "b" ]
 edge [ source 1 target 2 value -2.5 ]
]
