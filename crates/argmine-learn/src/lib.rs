//! Classifiers, training recipes and evaluation for argmine.
