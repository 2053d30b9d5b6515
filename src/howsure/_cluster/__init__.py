"""Running a plan on Dask, on more rows than one machine holds.

Workers read the table piece by piece, several times over, and hand back only what merges:

    reading, census     how the table is read, and what it holds
    views, grids        which rows are alike for a metric, and so share a cell
    tallies, moves      the cells' totals, and the sums of each row's or group's influence
    tallied, means      a design and a mean that stand for all the rows

The client lays the usual metrics over those cells, and runs the usual intervals on them. What an
interval needs of the rows, the design asks the workers for (`asking`). Only `workers` knows Dask.
"""
