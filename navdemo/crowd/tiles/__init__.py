"""Stage: one agent to a tile. It takes the place of the stages from `sense` to `collide`.

`seat` gives everyone a cell. Then, in rounds, `prefer` ranks each one's next steps, `pibt` grants them, and
`stride` carries them out, until nobody ends a step with time to spare.
"""
