"""Every number that tunes a fit, with its reason. Changing one changes models, so run `benchmarks/accuracy.py`."""

SEED = 1936  # any fixed number serves, so that the same rows always give the same model

# Sizes

WIDE_FEATURES = 500  # above this, `auto` shares one covariance, since a matrix for each class is too slow to search
CLASS_MATRIX_CELLS = 1 << 25  # 256 MB: the most that `auto` spends on a matrix for each class
BOX_TEST_CELLS = 1 << 22  # under a shared covariance only Box's M needs those matrices, so they must be small
MIXTURE_CELLS = 1_500_000  # in a mixture's separate covariances, to keep the model file near 30 MB
FACTOR_CELLS = 1_250_000  # in the factors of a wide covariance, for the same reason
LEAST_FACTORS = 12  # however wide the table is
ROWS_FOR_A_SEARCH = 20  # with fewer rows, held-out scores are noise, and the textbook estimate stands

# The sample

SAMPLE_ROWS = 20_000  # larger samples cost time, and hardly change a choice
SAMPLE_CELLS = 2_000_000  # so that a wide table's sample stays near 16 MB
LEAST_SAMPLE_ROWS = 1000  # however wide the table is
# The moments hide an outlier that the sample missed if a variance is over (RATIO + NOISE/√rows) times the sample's.
OUTLIER_VARIANCE_RATIO = 1.2
OUTLIER_VARIANCE_NOISE = 20

# Folds

SMALL_TABLE_ROWS = 500  # a smaller table cannot spare a fifth of its rows, and can afford more folds
FOLDS_OF_A_SMALL_TABLE = 10
FOLDS = 5
SCORED_ROWS = 2000  # held-out rows, which give an error rate to within about one point
SCORED_MINORITY_ROWS = 200  # the search scores as many rows as it takes to expect so many outside the largest class,
MOST_SCORED_ROWS = 20_000  # up to this, which serves a prevalence of 1%
SCORED_ROWS_OF_THE_RAREST = 100  # more folds are used until the rarest class has this many, or all its rows
SCORES_PER_CANDIDATE = 500_000  # rows times classes, which bounds the search's memory
CELLS_WORTH_THREADS = 30_000  # smaller folds are done before a thread would have started
GROUPS_DEALT_BY_CHANCE = 100  # with more groups than this to a fold, chance evens the folds out

# Rows that repeat one another

CHANCE_OF_A_COPY = 1e-3  # a row that is less likely than this to recur by chance is a copy
COMMON_REPEATS = 0.9  # with fewer groups than this share of the rows, repeats would flatter a figure
TWINS_IN_A_TABLE_OF_COUNTS = 0.1  # that chance would give a line; with fewer, its count is no result of chance
UNMERGED_TWINS = 2 / 3  # of those; a survey has them all, and a table of counts only if a column was left out
RUN_PROBES = 120  # rows whose nearest neighbour is looked up
RUN_COLUMNS = 200  # about as many columns as it takes to tell that
RUN_NEIGHBOURHOOD = 5  # rows of the same class, either way
RUN_SHARE = 0.7  # of the probes, beyond chance, must have their nearest row among their neighbours
LEAST_RUN_PROBES = 15  # beyond chance, or the share means little
JUMP = 0.5  # as a squared distance over its class's variance; two rows of different subjects have about 2
FARTHEST_CUT = 0.25  # as a share of its class, from where equal folds would be cut
SORTED_STEPS = 0.6  # rises less falls, as a share of both; unsorted values give about 0
CORRELATION_WITH_THE_SORTING = 0.8  # of ranks; a column with more is alike in neighbours merely through the sorting

# The candidates of the search

POOLINGS = (1.0, 0.9, 0.75, 0.5, 0.1, 0.0)
SHRINKAGES = (1.0, 0.7, 0.4, 0.2, 0.1, 0.03, 0.01, 0.001, 1e-6)
COMPONENT_POOLINGS = (1.0, 0.9, 0.5, 0.1)  # coarser, as each candidate costs more
COMPONENT_SHRINKAGES = (0.7, 0.3, 0.1, 0.03, 0.001)
COMPONENT_COUNTS = (3, 8, 24, 64, 160)
TREE_LEAVES = 64
SELECTION_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64)
SELECTION_SHRINKAGE = 0.001  # just enough to keep the covariance regular while features are chosen
ROWS_PER_SELECTED_FEATURE = 3  # more features than that allows would fit noise
SELECTION_PATIENCE = 3  # larger selections are tried until they are this many times the best, and this many more
ROWS_PER_FULL_FEATURE = 3  # a smaller class gets a thin covariance under `full`, and has too few rows to show it
FEATURES_PER_ROW = 3  # classes with more features than this for each row gain nothing from covariances of their own
PROBE_POOLING = 0.5  # under which the ways to divide the classes are first compared
PROBE_WORK = 8e6  # components times features cubed, beyond which a probe shares one covariance to stay quick
PROMISING_PROBE = 1.02  # times the Brier score of one component; a worse probe is not refined
DECISIVE_PROBE = 0.6  # times that score; clusters that do this well are not beaten by a tree
BRIER_WORTH_COMPONENTS = 2  # what one wrong row costs; a lower score leaves components nothing to win

# What a challenger must gain in Brier score: this many standard errors, and this share of the score

SELECTION_Z = 1.0
SCREENING_Z = 1.0
TRANSFORM_Z = 1.0
COMPONENT_Z = 1.5  # higher, as many more candidates are tried
TEXTBOOK_Z = 1.5  # the textbook estimate stays unless it is clearly beaten
LEAST_GAIN = 0.02  # a smaller one does not repay a more complex model
PRIORS_Z = 1.645  # by which the log loss must be under that of the priors: a one-sided test at 5%
BOOTSTRAPS = 100  # repetitions of the choice, to correct the winner's figures for selection bias

# Screening

SCREENING_BINS = 10  # enough to see a difference in spread, and few enough to be filled
FALSE_DISCOVERY_RATE = 0.1  # a useless column that stays costs less than a useful one that goes
ROWS_AT_THAT_RATE = 200  # more rows lower it in proportion: a signal is then clear, and noise spoils a mixture
PARTIAL_F_FEATURES = 50  # of those that passed, the clearest so many; each costs a pass over the others
SHARE_WORTH_SCREENING = 0.25  # if fewer of the features fail, a second search has little to win
FEWEST_WORTH_SCREENING = 5  # likewise

# Calibration

OFFSET_RIDGE = 8  # the penalty on the offsets, which keeps a rare class's offset near 0
CALIBRATION_GAIN = 4  # in log likelihood, beyond the half that each free offset gains by chance
SEARCH_CALIBRATION_STEPS = 5  # enough to rank the candidates
CALIBRATION_STEPS = 40
CALIBRATION_TOLERANCE = 3e-3  # in log T and in each offset
STARTING_MARGIN = 3  # the first temperature brings the median margin, in log odds, down to this
LARGEST_TEMPERATURE_STEP = 1.5  # in log T, which damps Newton's method

# Transforms

TRANSFORM_ROWS = 2000  # enough to see a column's shape
ASINH_SCALES = (2, 0.6, 0.2, 0.05, 0.01, 0.001)  # in standard deviations, from nearly straight to nearly a logarithm
ASINH_REACH = 3000  # that deviation is at most so many times the finest scale at the median
ASINH_GAIN = 3  # in log likelihood, which is more than its centre and scale would gain by chance
ASINH_LEAST_VALUES = 5  # a column with fewer distinct values has no shape to mend
ASINH_FINEST_SCALE = 20  # the scale spans at least one in this many values, or ties would earn any likelihood

# Components

ROWS_PER_COMPONENT = 10  # a class has at most one component for each so many rows
ROWS_PER_MIXTURE_FEATURE = 2  # with fewer rows, components win by luck, and are then wildly sure of their mistakes
K_MEANS_ROUNDS = 6  # the clusters need not be the best, as held-out rows judge them
K_MEANS_ROWS = 500  # the centres are fitted on at least this many rows,
K_MEANS_ROWS_PER_CENTRE = 40  # and on this many for each centre
SEEDING_ROWS = 200  # the first centres are drawn from fewer
SEEDING_ROWS_PER_CENTRE = 10
TREE_BINS = 16  # places at which a feature may be cut
TREE_BIN_ROWS = 400  # enough to find that many quantiles
TREE_DEPTH = 9
LEAST_LEAF_ROWS = 10  # of all classes
LEAST_LEAF_COMPONENT_ROWS = 5  # a class with fewer rows in a leaf gets no component of its own there

# Incomplete rows. Each pair is a tolerance, in standard deviations, and a number of steps.

EXACT_EM = (1e-8, 2000)  # a named estimate must be the exact one
EXACT_FOLD_EM = (1e-3, 50)
ROUGH_EM = (0.02, 30)  # further steps change no decision
ROUGH_FOLD_EM = (0.05, 3)  # a fold starts from cells that are already filled
FILLING_EM = (0.05, 8)
EM_SHRINKAGE = 0.01  # keeps the working covariance regular
EM_WORK = 2e9  # multiplications in an E-step, beyond which a few factors stand in for the whole covariance
EM_FACTORS = 20
ROWS_PER_EM_FACTOR = 5  # with as many factors as rows, each row would explain its own filled cells
FLAG_LEVEL = 0.001  # so strict a test flags hardly any column by chance
LEAST_FLAGGED_CELLS = 5  # below which the χ² approximation fails

# Columns of text

MOST_INDICATED_LEVELS = 50  # more indicators would swamp the other features, so a larger column gets level scores
MOST_INDICATORS = 500  # of all columns together; more would be slow, and need a large matrix
MOST_SCORES = 50  # of all columns together, however many the classes are,
FEW_SCORES = 5  # though each column may have so many
SCORE_FOLDS = 10  # so that the scores that a fit sees are nearly as good as those of new rows
SCORE_Z = 2.5  # by which held-out scores must favour the true class; noise spreads √2 times as wide as a normal
SCORE_PRIOR_ROWS = (1, 1000)  # the range of the imaginary rows that draw a level's score towards 0
ROWS_PER_LEVEL = 5  # rarer levels cannot be learnt

# Leaving out one row

WEIGHT_BANDS = 32  # a partial blend needs a decomposition for each weight, so more weights are rounded to this many
REFITTED_ROWS = 300  # up to here, a shrunk estimate is fitted again for each row, which also moves its target

# Distances of held-out rows, for typicality

LEAST_DISTANCES = 10  # fewer have no tail to measure
MEDIAN_PRIOR_ROWS = 10  # a class with this many rows has its median drawn halfway to that of all classes
DISTANCE_LEVELS = (0.8, 0.99)  # the tail is measured as far out as two rows lie beyond it, within these quantiles
