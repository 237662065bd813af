# Write lvq_reference.json: generated data, and the codebooks that R's class package learns on it.
library(class)

set.seed(11)
labels <- rep(0:2, each = 20)
centres <- rbind(c(0, 0, 0), c(1.5, 0, 0.5), c(0.5, 1.5, -0.5))
samples <- round(centres[labels + 1, ] + matrix(rnorm(180), ncol = 3), 3)
first <- c(1, 2, 21, 22, 41, 42)
start <- list(x = samples[first, ], cl = factor(labels[first]))
presentations <- 300

# Each trainer's only draw is the order, so one seed gives all of them this one.
set.seed(12)
order <- sample(nrow(samples), presentations, replace = TRUE)
train <- function(method, ...) {
  set.seed(12)
  method(samples, factor(labels), start, niter = presentations, ...)$x
}

row <- function(x) sprintf("[%s]", paste(sprintf("%.15g", x), collapse = ", "))
rows <- function(x) sprintf("[%s]", paste(apply(x, 1, row), collapse = ", "))
fields <- c(
  samples = rows(samples),
  labels = row(labels),
  start_rows = row(first - 1),
  order = row(order - 1),
  lvq1 = rows(train(lvq1, alpha = 0.1)),
  olvq1 = rows(train(olvq1, alpha = 0.1)),
  lvq2.1 = rows(train(lvq2, alpha = 0.1, win = 0.3)),
  lvq3 = rows(train(lvq3, alpha = 0.1, win = 0.3, epsilon = 0.1))
)
entries <- paste(sprintf('"%s": %s', names(fields), fields), collapse = ",\n")
writeLines(c("{", entries, "}"), "lvq_reference.json")
